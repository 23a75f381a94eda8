#include "kernel/host/sidecar_port.hpp"

#include <sched.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "ipc/copy.hpp"
#include "kernel/host/placements.hpp"

namespace weft {
namespace {

using Kind = ipc::Note::Kind;

// Enough to keep a connection busy, and few enough that a stalled peer leaves slots for the rest.
constexpr int slots_per_peer = 6;
constexpr int notes_per_poll = 64;

}  // namespace

void SidecarTie::condemn(const char* reason) {
  const char* none = nullptr;
  if (!offence.compare_exchange_strong(none, reason)) return;
  send(socket.get(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

SidecarPort::SidecarPort(SidecarTie& tie, int lane, ipc::Descriptor eventfd)
    : tie_(tie),
      shared_(tie.segment->lanes[lane]),
      eventfd_(std::move(eventfd)),
      line_(shared_.outward, shared_.inward, tie.segment->sidecar_sleeps, tie.eventfd.get()) {}

void SidecarPort::introduce(ProcessName peer, std::string_view address) {
  line_.send({.kind = Kind::introduce, .peer = to_peer(peer)},
             std::as_bytes(std::span(address.substr(0, WEFT_LARGEST_ADDRESS))));
}

bool SidecarPort::may_stage(ProcessName peer) const {
  int held = 0;
  for (std::uint32_t slot = 0; slot < staged_for_.size(); ++slot)
    held += line_.is_taken(slot) && staged_for_[slot] == peer;
  return held < slots_per_peer && line_.free_slots() > 0;
}

weft_outcome SidecarPort::post(ProcessName peer, const weft_frame& frame) {
  if (congested_.contains(peer) || !line_.has_room(frame.head_size)) return WEFT_RETRY;
  ipc::Note note{.kind = Kind::frame, .peer = to_peer(peer), .payload_size = frame.payload_size};
  if (frame.payload_size > 0) {
    if (!may_stage(peer)) return WEFT_RETRY;
    note.slot = *line_.take_slot();
    staged_for_[note.slot] = peer;
    stager_.write(line_.slot(note.slot), Buffer(frame.payload, frame.payload_size), 0, frame.payload_size);
  }
  line_.send(note, {static_cast<const std::byte*>(frame.head), frame.head_size});
  give_way(false);
  return WEFT_DONE;
}

void SidecarPort::disconnect(ProcessName peer) {
  if (delivering_ == peer) delivering_.reset();
  line_.send({.kind = Kind::disconnect, .peer = to_peer(peer)});
}

int SidecarPort::poll(PortEvents& events) {
  if (tie_.offence.load(std::memory_order_relaxed) != nullptr) return 0;
  if (!line_.ready()) give_way(true);
  bool moved = line_.flush();
  bool sane = true;
  for (int taken = 0; taken < notes_per_poll && sane; ++taken, moved = true) {
    const std::optional<ipc::NoteLine::Received> note = line_.receive();
    if (!note) break;
    sane = take(*note, events);
  }
  if (!sane || line_.corrupt()) tie_.condemn("wrote nonsense to its rings");
  return moved;
}

bool SidecarPort::take(const ipc::NoteLine::Received& note, PortEvents& events) {
  const ProcessName peer = to_name(note.peer);
  switch (note.kind) {
    case Kind::frame: deliver(note, events); return true;
    case Kind::released: return true;
    case Kind::congested: congested_.insert(peer); return true;
    case Kind::relieved: congested_.erase(peer); return true;
    case Kind::broken:
      line_.send({.kind = Kind::resume, .peer = note.peer});
      events.broken(peer, {reinterpret_cast<const char*>(note.bytes.data()), note.bytes.size()});
      return true;
    default: return false;
  }
}

void SidecarPort::deliver(const ipc::NoteLine::Received& note, PortEvents& events) {
  const ProcessName peer = delivering_.emplace(to_name(note.peer));
  const weft_landing landing = events.arrived(peer, note.bytes, note.payload.size());
  if (note.payload.empty()) return;
  const bool wanted = landing.place != nullptr && delivering_;
  if (wanted) ipc::copy(static_cast<std::byte*>(landing.place), note.payload.data(), note.payload.size());
  line_.send({.kind = Kind::released, .slot = note.slot});
  if (wanted) events.landed(peer, landing.token);
}

// A sidecar on this thread's core can do nothing until it is given the core. It hands it back at once, unless the rank
// is only waiting.
void SidecarPort::give_way(bool waiting) {
  ipc::SidecarSegment& segment = *tie_.segment;
  const int cpu = sched_getcpu();
  if (segment.rank_cpu.load(std::memory_order_relaxed) != cpu) segment.rank_cpu.store(cpu, std::memory_order_relaxed);
  if (segment.sidecar_cpu.load(std::memory_order_relaxed) != cpu) return;
  segment.rank_waits.store(waiting, std::memory_order_relaxed);
  if (!waiting || segment.sidecar_sleeps.load(std::memory_order_relaxed) == 0) sched_yield();
}

ipc::Nanoseconds SidecarPort::arm() {
  eventfd_t rings = 0;
  eventfd_read(eventfd_.get(), &rings);
  if (tie_.offence != nullptr) return WEFT_NO_DEADLINE;
  shared_.rank_sleeps = 1;
  return line_.flush() || line_.ready() ? 0 : WEFT_NO_DEADLINE;
}

}  // namespace weft
