#include "kernel/guest/guest_lane.hpp"

#include "kernel/group/guest_hold.hpp"
#include "kernel/messaging/progress.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/stalemate.hpp"

namespace weft {

Channel& GuestLane::channel(ProcessName name) {
  if (latest_ == nullptr || latest_->guest->name != name) latest_ = &entries_.at(name);
  return channel(*latest_);
}

GuestLane::Entry GuestLane::find(ProcessName name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? found->second : Entry{};
}

Channel* GuestLane::channel_of_writer(std::uint32_t signature) {
  const auto found = writers_.find(signature);
  return found != writers_.end() ? &channel(*found->second) : nullptr;
}

Channel& GuestLane::channel(Entry& entry) {
  if (entry.channel != nullptr) return *entry.channel;
  if (!entry.guest->near()) return lane_.channel(lane_.node.local_rank(entry.guest->alias));
  entry.channel = &lane_.add_guest_channel(std::make_unique<Channel>(lane_.node, *entry.guest, lane_.index));
  return *entry.channel;
}

void GuestLane::adopt(Rank alias, Channel& channel) {
  Guest& guest = port_.guest(alias);
  guest.linked = true;
  channel.guest = &guest;
  entries_.at(guest.name).channel = &channel;
}

void GuestLane::admit(Guest& guest) {
  const auto [entry, is_new] = entries_.try_emplace(guest.name, &guest);
  if (is_new && guest.near()) writers_[signature_of(guest.pid)] = &entry->second;
}

void GuestLane::route(Guest& guest, Port& port, std::string_view address) {
  link::Switchboard& board = lane_.remote->board();
  board.attach_guests(port_);
  if (port_.route(guest, port, address)) board.reroute(guest.alias);
}

void GuestLane::see_off(const Guest& guest) {
  if (!guest.near()) return lane_.remote->end(guest.alias);
  Entry& entry = entries_.at(guest.name);
  // Its process id may soon be another guest's, so its frames must leave the inbox now.
  if ((lane_.own.lanes & lane_.topic) != 0 && lane_.own.phase != Presence::Phase::stopped) {
    do {
      progress(lane_, Driver::service);
    } while (entry.channel != nullptr && entry.channel->reads_ring() && entry.channel->peek());
  }
  const auto writer = writers_.find(signature_of(guest.pid));
  if (writer != writers_.end() && writer->second == &entry) writers_.erase(writer);
  if (entry.channel != nullptr) abandon_ring(lane_, *entry.channel);
}

void GuestLane::forget(const Guest& guest) {
  Channel* const channel = entries_.extract(guest.name).mapped().channel;
  latest_ = nullptr;
  if (channel != nullptr) {
    if (!guest.near()) lane_.remote->end(guest.alias);
    drop_messages_from(lane_, *channel);
    std::erase(lane_.busy, channel);
    if (guest.near()) {
      lane_.remove_guest_channel(*channel);
    } else {
      lane_.remote->forget(guest.alias);
    }
  }
  if (!guest.near()) port_.forget(guest);
}

std::optional<bool> GuestLane::all_idle() {
  bool answered = true;
  for (const auto& [name, entry] : entries_) {
    if (entry.channel == nullptr || entry.guest->has_ended() || holds_on(name.job).endpoints == 0) continue;
    RemoteChannel* const remote = entry.channel->remote();
    const std::optional<Standing> standing =
        remote != nullptr ? remote->standing(lane_.remote->survey()) : standing_of(entry.guest->presence());
    if (standing && !standing->idle) return false;
    answered &= standing.has_value();
  }
  return answered ? std::optional(true) : std::nullopt;
}

}  // namespace weft
