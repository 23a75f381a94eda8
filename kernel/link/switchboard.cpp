#include "kernel/link/switchboard.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernel/memory/whereabouts.hpp"
#include "kernel/tool/events.hpp"

namespace weft::link {
namespace {

using ipc::microsecond;
using ipc::Nanoseconds;

// The first retry is at once. The pause then doubles.
constexpr Nanoseconds shortest_pause = 250 * microsecond;
constexpr std::uint32_t most_doublings = 9;

}  // namespace

[[gnu::noinline]] Link& Switchboard::look_up(Rank peer) {
  const auto [at, made] = links_.try_emplace(peer, *this, ProcessName{job_, peer});
  Link& link = at->second;
  if (made) {
    ++figures_.links;
    // Enlisting a link then cannot fail.
    for (std::vector<Link*>* list : {&pending_, &flushing_, &quiet_lenders_}) {
      list->reserve(std::bit_ceil(links_.size()));
    }
    link.receiver_ = &surroundings_.receiver_for(link);
    surroundings_.is_lost(peer) ? end(peer) : locate(link, false);
  }
  latest_ = &link;
  return link;
}

// Null for a process that cannot be a peer.
Link* Switchboard::find(ProcessName peer) {
  if (peer.job != job_ || number(peer.rank) < 0 || is_guest(peer.rank) != polling_guests_) return nullptr;
  Link& found = link(peer.rank);
  return found.ended_ || found.rejected_ ? nullptr : &found;
}

void Switchboard::attach(Port* port, Epoch epoch) {
  const bool swapped = std::exchange(epoch_, epoch) != epoch;
  Port* former = std::exchange(port_, port);
  std::erase_if(retries_, [this](const auto& retry) { return !is_guest(retry.second->peer()); });
  for (auto& [peer, link] : links_) {
    if (is_guest(peer)) continue;
    if (swapped) link.failures_ = 0;
    start_over(link, former);
  }
  access_.attach(port, epoch);
  rouse();
}

void Switchboard::start_over(Link& link, Port* former) {
  if (former != nullptr) former->disconnect(link.peer_);
  link.route_ = Link::Route::unknown;
  link.interrupt();
  locate(link, false);
}

void Switchboard::attach_guests(Port& port) {
  guest_port_ = &port;
  rouse();
}

void Switchboard::reroute(Rank guest) {
  if (const auto at = links_.find(guest); at != links_.end()) start_over(at->second, guest_port_);
}

void Switchboard::forget(Rank guest) {
  Link* const link = &links_.at(guest);
  std::erase(pending_, link);
  std::erase(quiet_lenders_, link);
  std::erase_if(retries_, [&](const auto& retry) { return retry.second == link; });
  pacer_.note_flushed(link->habit_);
  latest_ = nullptr;
  links_.erase(guest);
}

void Switchboard::locate(Link& link, bool afresh) {
  if (is_guest(link.peer())) return introduce(link.peer(), {});
  if (port_ == nullptr || link.ended_) return;
  if (const auto address = surroundings_.locate(epoch_, link.peer(), afresh)) introduce(link.peer(), *address);
}

void Switchboard::introduce(Rank peer, std::string_view address) {
  const auto at = links_.find(peer);
  if (port_of(peer) == nullptr || at == links_.end() || at->second.ended_) return;
  Link& link = at->second;
  port_of(peer)->introduce(link.peer_, address);
  link.route_ = Link::Route::open;
  link.habit_.posts_are_cheap = port_of(peer)->advice().longest_copied < longest_copied_payload;
  send(link);
}

void Switchboard::end(Rank peer) {
  const auto at = links_.find(peer);
  if (at == links_.end()) return;
  if (Port* port = port_of(peer)) port->disconnect(at->second.peer_);
  at->second.end();
  access_.lose(peer);
}

bool Switchboard::poll_guests() {
  polling_guests_ = true;
  const bool moved = guest_port_->poll(*this) != 0;
  if (!rejected_.empty()) break_rejected();
  polling_guests_ = false;
  return moved;
}

Nanoseconds Switchboard::arm() {
  flush();
  armed_.store(true, std::memory_order_release);
  Nanoseconds wait = quiet_lenders_.empty() ? WEFT_NO_DEADLINE : 0;
  for (Port* port : {port_, guest_port_}) {
    if (port != nullptr) wait = std::min(wait, arm_to_wait(*port));
  }
  if (retries_.empty()) return wait;
  return std::clamp<Nanoseconds>(retries_.begin()->first - surroundings_.now(), 0, wait);
}

[[gnu::noinline, gnu::flatten, gnu::hot]] void Switchboard::send(Link& link) {
  // What is sent to a peer that has ended is dropped by the next flush, where completing it surprises no caller.
  if (link.ended_ || !link.flush()) put_off(link);
}

[[gnu::noinline]] void Switchboard::put_off(Link& link) {
  enlist(link);
  rouse();
}

void Switchboard::send_or_hold(Link& link, Bytes payload_size) {
  if (gathering_) return enlist(link);
  Habit& habit = link.habit_;
  pacer_.count(habit, payload_size);
  // Loans also enlist a link, and set no alarm.
  const bool waits_anyway = link.pending_ && (pacer_.holding() || link.outbound_.has_unposted());
  if (habit.may_hold(link.outbound_.open_size() + payload_size) &&
      (waits_anyway ? !habit.burst_seems_over() : pacer_.hold(habit))) {
    return enlist(link);
  }
  send_now(link);
}

void Switchboard::send_now(Link& link) {
  pacer_.note_flushed(link.habit_);
  if (!link.owes_only_open_frame()) [[unlikely]] {
    send(link);
  } else if (!link.post_open()) [[unlikely]] {
    put_off(link);
  }
  pacer_.note_sent(link.habit_);
}

void Switchboard::enlist(Link& link) {
  if (!std::exchange(link.pending_, true)) pending_.push_back(&link);
}

void Switchboard::flush_pending() {
  std::swap(pending_, flushing_);
  for (Link* link : flushing_) {
    link->pending_ = false;
    pacer_.note_flushed(link->habit_);
    if (link->outbound_.has_sharing_loans() && !link->receiver_->has_more()) link->outbound_.urge();
    if (link->ended_) {
      link->end();
    } else if (!link->flush() || link->outbound_.has_sharing_loans()) {
      enlist(*link);
    }
  }
  flushing_.clear();
  pacer_.finish_flush();
}

[[gnu::noinline]] bool Switchboard::end_quiet_loans() {
  while (!quiet_lenders_.empty()) {
    Link& link = *quiet_lenders_.back();
    link.outbound_.end_quiet_loans(*link.receiver_);
    if (link.has_output()) enlist(link);
    link.lends_quietly_ = false;
    std::erase(quiet_lenders_, &link);
  }
  return true;
}

[[gnu::flatten, gnu::hot]] weft_landing Switchboard::arrived(ProcessName peer, ByteSpan head,
                                                             std::uint32_t payload_size) {
  Link* link = find(peer);
  if (link == nullptr) return {};
  const std::optional<Header> header = check_frame(head, payload_size);
  const Epoch epoch = epoch_of(peer.rank);
  if (header && header->epoch < epoch) return {};
  std::byte* place = nullptr;
  if (!header || header->epoch != epoch || !link->arrive(*header, head.subspan(sizeof(Header)), payload_size, place)) {
    reject(*link);
    return {};
  }
  figures_.bytes_received += std::ssize(head) + payload_size;
  if (link->has_output()) enlist(*link);
  const MemoryKind kind = place != nullptr && link->takes_device_memory() ? kind_at(place) : MemoryKind::host;
  return {place, header->number, static_cast<std::uint32_t>(kind)};
}

bool Switchboard::has_place(ProcessName peer, ByteSpan head, std::uint32_t payload_size) {
  Link* link = find(peer);
  if (link == nullptr || !check_frame(head, payload_size)) return false;
  return Inbound::place_ahead(*link->receiver_, head.subspan(sizeof(Header)), payload_size) != nullptr;
}

void Switchboard::landed(ProcessName peer, std::uint64_t token) {
  Link* link = find(peer);
  if (link == nullptr) return;
  if (!link->inbound_.land(*link->receiver_, token)) return reject(*link);
  link->failures_ = 0;
  enlist(*link);
}

void Switchboard::sent(ProcessName peer, std::uint64_t token) {
  if ((token & RemoteAccess::token_mark) != 0) return access_.finish(token, false);
  Link* link = find(peer);
  if (link == nullptr) return;
  link->outbound_.note_sent(token);
  link->outbound_.release(*link->receiver_);
}

// The port may go on using the peer's payloads until its poll returns.
[[gnu::noinline]] void Switchboard::reject(Link& link) {
  rejected_.push_back(&link);
  link.rejected_ = true;
}

// The sender still has the frame as it should be, so this is one more way for a connection to break.
void Switchboard::break_rejected() {
  for (Link* link : std::exchange(rejected_, {})) {
    link->rejected_ = false;
    port_of(link->peer())->disconnect(link->peer_);
    broken(link->peer_, "the frames that arrive are corrupt");
  }
}

void Switchboard::broken(ProcessName peer, std::string_view cause) {
  Link* link = find(peer);
  if (link == nullptr) return;
  ++figures_.breaks;
  raise_event(EventKind::link_broken, {}, is_guest(peer.rank) ? ProcessName{} : peer);
  // Even a link that has heard nothing may have missed something.
  link->used_ = true;
  link->interrupt();
  access_.lose(peer.rank);
  const Nanoseconds now = surroundings_.now();
  const std::uint32_t failures = link->failures_++;
  // A guest's first retry may wait for as long as it is stopped.
  if (failures == 0 || (failures == 1 && is_guest(peer.rank) && now - link->failing_since_ > patience_ / 2)) {
    link->failing_since_ = now;
  }
  const bool gone = failures > 0 && is_guest(peer.rank) && surroundings_.has_finalized(peer.rank);
  if (gone || now - link->failing_since_ > patience_) surroundings_.give_up(epoch_, peer.rank, cause);
  if (link->route_ != Link::Route::open) return;
  link->route_ = Link::Route::doubted;
  retries_.emplace(now + (failures == 0 ? 0 : shortest_pause << std::min(failures - 1, most_doublings)), link);
}

void Switchboard::retry_due() {
  const Nanoseconds now = surroundings_.now();
  while (!retries_.empty() && retries_.begin()->first <= now) {
    Link& link = *retries_.extract(retries_.begin()).mapped();
    if (link.route_ == Link::Route::doubted) locate(link, true);
  }
}

}  // namespace weft::link
