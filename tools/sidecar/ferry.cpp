#include "tools/sidecar/ferry.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace weft::sidecar {
namespace {

using Kind = ipc::Note::Kind;

constexpr int notes_per_turn = 64;

}  // namespace

Ferry::Ferry(const weft_transport_calls& calls, weft_lane* lane, ipc::SidecarLane& shared, ipc::Descriptor rank_eventfd)
    : weft_transport_events{
          .arrived =
              [](weft_transport_events* events, weft_peer peer, const void* head, std::uint32_t head_size,
                 std::uint32_t payload_size) {
                return static_cast<Ferry*>(events)->receive(peer, {static_cast<const std::byte*>(head), head_size},
                                                            payload_size);
              },
          .landed =
              [](weft_transport_events* events, weft_peer /*peer*/, std::uint64_t token) {
                auto& self = *static_cast<Ferry*>(events);
                self.undelivered_.push_back(std::move(self.landing_.at(token)));
                self.landing_.erase(token);
                self.deliver();
              },
          .sent =
              [](weft_transport_events* events, weft_peer /*peer*/, std::uint64_t token) {
                auto& self = *static_cast<Ferry*>(events);
                self.release(self.leaving_.at(token));
                self.leaving_.erase(token);
              },
          .broken =
              [](weft_transport_events* events, weft_peer peer, const char* cause) {
                auto& self = *static_cast<Ferry*>(events);
                self.give_up(peer);
                self.broken_.insert(peer);
                self.tell({.kind = Kind::broken, .peer = peer},
                          std::as_bytes(std::span(std::string_view(cause).substr(0, WEFT_LARGEST_HEAD))));
              },
          // The rank is told of frames as they become whole, and would have to keep those that overtake.
          .has_place = [](weft_transport_events*, weft_peer, const void*, std::uint32_t, std::uint32_t) { return 0; },
      },
      calls_(calls),
      lane_(lane),
      shared_(shared),
      rank_eventfd_(std::move(rank_eventfd)),
      line_(shared.inward, shared.outward, shared.rank_sleeps, rank_eventfd_.get()) {}

bool Ferry::advance() {
  bool moved = line_.flush();
  for (int taken = 0; taken < notes_per_turn; ++taken, moved = true) {
    const std::optional<ipc::NoteLine::Received> note = line_.receive();
    if (!note) break;
    obey(*note);
  }
  if (line_.corrupt()) throw std::runtime_error("its rings have been written over");
  moved |= deliver();
  if (!is_blocked()) moved |= calls_.poll(lane_, this) != 0;
  return post_refused() || moved;
}

void Ferry::tell(const ipc::Note& note, std::span<const std::byte> bytes) {
  told_ = true;
  if (undelivered_.empty()) return line_.send(note, bytes);
  undelivered_.push_back({note, {bytes.begin(), bytes.end()}});
}

void Ferry::obey(const ipc::NoteLine::Received& note) {
  if (note.kind == Kind::introduce) {
    calls_.introduce(lane_, note.peer, note.bytes.data(), note.bytes.size());
  } else if (note.kind == Kind::disconnect) {
    calls_.disconnect(lane_, note.peer);
    give_up(note.peer);
  } else if (note.kind == Kind::resume && broken_.contains(note.peer)) {
    broken_.erase(broken_.find(note.peer));
  } else if (note.kind == Kind::frame && broken_.contains(note.peer)) {
    release(note);
  } else if (note.kind == Kind::frame && (refused_.contains(note.peer) || !post(note, note.bytes))) {
    if (!refused_.contains(note.peer)) tell({.kind = Kind::congested, .peer = note.peer});
    refused_[note.peer].push_back({note, {note.bytes.begin(), note.bytes.end()}});
  }
}

// Says whether the plugin took the frame.
bool Ferry::post(const ipc::Note& note, std::span<const std::byte> head) {
  const weft_frame frame{head.data(),
                         shared_.outward.slot(note.slot),
                         static_cast<std::uint32_t>(head.size()),
                         static_cast<std::uint32_t>(note.payload_size),
                         note.slot,
                         WEFT_HOST_MEMORY};
  const weft_outcome outcome = calls_.post(lane_, note.peer, &frame);
  if (outcome == WEFT_DONE) release(note);
  if (outcome == WEFT_POSTED) leaving_.emplace(note.slot, note);
  return outcome != WEFT_RETRY;
}

bool Ferry::post_refused() {
  bool moved = false;
  for (auto entry = refused_.begin(); entry != refused_.end();) {
    auto& [peer, parcels] = *entry;
    for (; !parcels.empty() && post(parcels.front().note, parcels.front().bytes); moved = true) parcels.pop_front();
    if (parcels.empty()) tell({.kind = Kind::relieved, .peer = peer});
    entry = parcels.empty() ? refused_.erase(entry) : std::next(entry);
  }
  return moved;
}

void Ferry::release(const ipc::Note& note) {
  if (note.payload_size > 0) tell({.kind = Kind::released, .slot = note.slot});
}

weft_landing Ferry::receive(weft_peer peer, std::span<const std::byte> head, std::uint32_t payload_size) {
  const ipc::Note note{.kind = Kind::frame, .peer = peer, .payload_size = payload_size};
  if (head.size() > WEFT_LARGEST_HEAD || payload_size > WEFT_LARGEST_PAYLOAD) std::abort();
  if (payload_size == 0) {
    tell(note, head);
    return {};
  }
  Parcel& parcel = landing_[++landings_] = {note, {head.begin(), head.end()}};
  // The last slot is for payloads that are whole, so those that are still arriving can never hold them all.
  if (line_.free_slots() > 1 && undelivered_.empty()) {
    parcel.note.slot = *line_.take_slot();
    return {line_.slot(parcel.note.slot), landings_};
  }
  parcel.spilled.resize(payload_size);
  return {parcel.spilled.data(), landings_};
}

bool Ferry::deliver() {
  bool moved = false;
  for (; !undelivered_.empty(); undelivered_.pop_front()) {
    Parcel& parcel = undelivered_.front();
    if (!parcel.spilled.empty()) {
      if (line_.free_slots() == 0) break;
      parcel.note.slot = *line_.take_slot();
      std::ranges::copy(parcel.spilled, line_.slot(parcel.note.slot));
    }
    line_.send(parcel.note, parcel.bytes);
    moved = told_ = true;
  }
  return moved;
}

void Ferry::give_up(weft_peer peer) {
  if (auto refused = refused_.extract(peer)) {
    for (const Parcel& parcel : refused.mapped()) release(parcel.note);
    tell({.kind = Kind::relieved, .peer = peer});
  }
  std::erase_if(leaving_, [&](const auto& entry) {
    if (entry.second.peer != peer) return false;
    // The frame may yet arrive out of these pages, so the slot gets new ones.
    if (madvise(shared_.outward.slot(entry.second.slot), WEFT_LARGEST_PAYLOAD, MADV_REMOVE) != 0) std::abort();
    release(entry.second);
    return true;
  });
  std::erase_if(landing_, [&](const auto& entry) {
    const Parcel& parcel = entry.second;
    if (parcel.note.peer == peer && parcel.spilled.empty()) line_.free_slot(parcel.note.slot);
    return parcel.note.peer == peer;
  });
}

}  // namespace weft::sidecar
