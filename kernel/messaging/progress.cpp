#include "kernel/messaging/progress.hpp"

#include <algorithm>

#include "kernel/guest/guest_lane.hpp"
#include "kernel/hook/messages.hpp"
#include "kernel/messaging/active_port.hpp"
#include "kernel/messaging/device_transfer.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/transfer.hpp"
#include "kernel/recovery/courier.hpp"
#include "kernel/recovery/sweep.hpp"
#include "kernel/request/life_cycle.hpp"
#include "kernel/schedule/device_accord.hpp"
#include "kernel/schedule/inquiry.hpp"

namespace weft {
namespace {

// Polling this many idle rings costs less than a pause.
constexpr std::size_t rings_worth_keeping = 4;
constexpr ipc::Nanoseconds sweep_period = 100 * ipc::millisecond;
// A look at the clock for every so many polls.
constexpr std::uint32_t polls_per_sweep = 1 << 12;
// Bytes that a pass takes from one ring, counting a line for each frame, before the other channels have their turn.
constexpr Bytes longest_visit = 64 << 10;

// What to do with a message that has no receive. A pass that has delivered something leaves it where it is: the
// program is likely to post its receive before the next, which saves keeping it.
// Once messaging has stopped, the buffer of a receive that was left posted may be gone, so all are kept.
enum class Unexpected { keep, leave, keep_all };

[[gnu::noinline]] void on_control(Lane& lane, Channel& channel, ipc::Cell cell) {
  switch (static_cast<FrameKind>(cell.heading.label())) {
    case FrameKind::data: {
      const auto& frame = body_of<DataFrame>(cell);
      return on_data(lane, channel, frame, cell.payload + cell.heading.payload() - frame.length);
    }
    case FrameKind::written: {
      const auto& frame = body_of<DataFrame>(cell);
      return count_pushed(lane, channel, RequestPool::at(frame.receiver), frame.length);
    }
    case FrameKind::accept: return on_accept(lane, channel, body_of<AcceptFrame>(cell));
    case FrameKind::room: return on_room(lane, channel, cell);
    case FrameKind::filled: return on_filled(lane, channel, body_of<DataFrame>(cell));
    case FrameKind::receipt: return on_receipt(lane, channel, RequestPool::at(body_of<ReplyFrame>(cell).sender));
    case FrameKind::finished: return on_finished(lane, channel, body_of<FinishedFrame>(cell).claim);
    case FrameKind::cancel: return on_cancel(lane, channel, body_of<OpeningFrame>(cell));
    case FrameKind::cancelled: return on_cancelled(lane, channel, RequestPool::at(body_of<ReplyFrame>(cell).sender));
    case FrameKind::ring_opened:
      channel.open_reader(body_of<RingFrame>(cell).index);
      return lane.hot.push_back(&channel);
    case FrameKind::ring_grown: return channel.grow_reader();
    case FrameKind::ring_wanted: return lane.tell(channel, FrameKind::ring_closed, RingFrame{});
    default: return;
  }
}

[[gnu::noinline]] void on_active(Lane& lane, Channel& channel, Envelope envelope, const std::byte* bytes, Bytes size) {
  if (envelope == Envelope{inquiry_context, DeviceAccord::source, active_tag}) {
    return DeviceAccord::hear(lane, channel, bytes, size);
  }
  if (envelope.context == inquiry_context) return Inquiry::of(lane).hear(lane, channel, bytes, size);
  if (envelope.context == courier_context) {
    return Courier::of(lane).hear(channel, {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
  }
  ActivePort::deliver(lane, envelope, bytes, size);
}

[[gnu::cold, gnu::noinline]] void record_arrival(const Channel& channel, ipc::Cell cell, Request* receive) noexcept {
  const Envelope envelope = body_of<EagerFrame>(cell).envelope;
  const bool whole = is_whole(cell.heading.label());
  const Bytes size = message_size(cell);
  record_passage(Passage::arrived, channel, envelope, size);
  if (receive == nullptr && number(envelope.tag) >= 0) record_passage(Passage::kept, channel, envelope, size);
  follow_arrival(channel, envelope, size, whole ? Handle::none : body_of<OpeningFrame>(cell).sender, receive);
}

// Says whether the frame was taken.
[[gnu::always_inline]] inline bool on_frame(Lane& lane, Channel& channel, const ipc::Cell& cell,
                                            Unexpected unexpected) {
  const std::uint8_t label = cell.heading.label();
  if (label > label_of(FrameKind::offer)) {
    on_control(lane, channel, cell);
    return true;
  }
  const auto& frame = body_of<EagerFrame>(cell);
  const Envelope envelope = frame.envelope;
  Request* receive = unexpected != Unexpected::keep_all ? lane.posted.take(envelope) : nullptr;
  if (receive == nullptr && unexpected == Unexpected::leave) return false;
  if (observed()) [[unlikely]] {
    record_arrival(channel, cell, receive);
  }
  if (is_whole(label)) [[likely]] {
    const auto [bytes, size] = contents_of(cell);
    if (receive != nullptr) {
      deliver(lane, *receive, envelope, bytes, size);
    } else if (envelope.tag == active_tag) {
      on_active(lane, channel, envelope, bytes, size);
    } else {
      keep_whole(lane, channel, envelope, bytes, size);
    }
  } else if (label == label_of(FrameKind::first)) {
    on_first(lane, channel, cell, receive);
  } else {
    on_offer(lane, channel, body_of<OpeningFrame>(cell), receive);
  }
  return true;
}

// The loop of drain_ring for a burst of tiny messages into plain buffers, which runs in registers.
[[gnu::noinline]] void drain_tiny(Lane& lane, Channel& channel) {
  channel.read_burst([&](const ipc::Cell& cell) __attribute__((always_inline)) {
    const Bytes size = cell.heading.label();
    if (size > tiny_limit) return false;
    const auto& frame = body_of<EagerFrame>(cell);
    Request* receive = lane.posted.take_at_once(frame.envelope, [&](const Request& found) {
      return found.buffer.plain() && found.buffer.size() >= size && found.parent == nullptr && !found.flags.detached;
    });
    if (receive == nullptr) return false;
    receive->envelope = frame.envelope;
    receive->size = size;
    Buffer(receive->buffer.address(), size).unpack(0, frame.bytes, size);
    receive->set_done(true);
    return true;
  });
}

// The same for a burst of the program's that has no receives. Gives their number.
[[gnu::noinline]] Bytes keep_tiny(Lane& lane, Channel& channel) {
  return channel.read_burst([&](const ipc::Cell& cell) __attribute__((always_inline)) {
    const Bytes size = cell.heading.label();
    const auto& frame = body_of<EagerFrame>(cell);
    if (size > tiny_limit || number(frame.envelope.tag) < 0 || !lane.posted.surely_none_for(frame.envelope))
      return false;
    keep_whole(lane, channel, frame.envelope, frame.bytes, size);
    return true;
  });
}

// `cell` is the first frame in the channel's ring.
[[gnu::always_inline]] inline void drain_ring(Lane& lane, Channel& channel, ipc::Cell cell) {
  const std::uint64_t completions = lane.completions;
  const auto has_enough = [&] { return lane.completions != completions && channel.is_at_pause(); };
  Bytes taken = 0;
  channel.expect_more_like(cell);
  do {
    // In an exchange, writing a fragment fetches this one: see ipc::copy_uncached.
    if (cell.heading.payload() >= ipc::Ring::long_payload && !channel.pushes.empty()) push(lane, channel);
    if (!on_frame(lane, channel, cell, lane.completions == completions ? Unexpected::keep : Unexpected::leave)) return;
    channel.consume(cell);
    if (cell.heading.label() == label_of(FrameKind::ring_closed)) [[unlikely]] {
      channel.close_reader();
      std::erase(lane.hot, &channel);
      return;
    }
    taken += ipc::cache_line + cell.heading.payload();
    if (cell.heading.label() <= tiny_limit && taken > ipc::cache_line && !observed() && !has_enough()) {
      if (lane.completions != completions) {
        drain_tiny(lane, channel);
      } else if (!lane.kept.empty()) {
        taken += keep_tiny(lane, channel) * ipc::cache_line;
      }
    }
  } while (taken < longest_visit && !has_enough() && (cell = channel.peek()));
}

// Null for a guest that has been forgotten.
Channel* channel_of_writer(Lane& lane, std::uint32_t writer) {
  if (writer < first_guest_signature) return &lane.channel(static_cast<LocalRank>(writer));
  return lane.guests->channel_of_writer(writer);
}

[[gnu::noinline]] void drain_inbox(Lane& lane) {
  if (Channel* const probed = lane.probed_channel()) drain_ring(lane, *probed, probed->peek());
  for (std::uint32_t taken = 0; taken < ipc::Inbox::slot_count; ++taken) {
    const ipc::Cell cell = lane.inbox.peek();
    if (!cell) return;
    Channel* const writer = channel_of_writer(lane, lane.inbox.writer());
    if (writer == nullptr) {
      lane.inbox.consume();
      continue;
    }
    Channel& channel = *writer;
    // A peer that is back in the inbox has closed its ring, and what it sent there comes first.
    while (channel.reads_ring()) drain_ring(lane, channel, channel.peek());
    on_frame(lane, channel, cell, Unexpected::keep);
    lane.inbox.consume();
    if (taken == 0) channel.notify();  // it may be waiting for room
  }
}

bool advance(Lane& lane, Channel& channel) {
  bool moved = channel.has_notes() && channel.flush_notes();
  if (!channel.backlog.empty()) moved |= flush_backlog(lane, channel);
  if (!channel.pushes.empty()) moved |= push(lane, channel);
  if (!channel.pulls.empty()) moved |= pull(lane, channel);
  channel.busy = channel.has_notes() || !channel.backlog.empty() || !channel.pushes.empty() || !channel.pulls.empty();
  return moved;
}

[[gnu::noinline]] bool advance_work(Lane& lane, Driver driver) {
  bool moved = advance_operations(lane, driver);
  for (std::size_t index = 0; index < lane.busy.size();) {
    moved |= advance(lane, *lane.busy[index]);
    if (lane.busy[index]->busy) {
      ++index;
    } else {
      lane.busy[index] = lane.busy.back();
      lane.busy.pop_back();
    }
  }
  return moved;
}

bool has_runnable_work(const Lane& lane) { return !lane.busy.empty() || !lane.runnable.empty(); }

// Asks for the rings back that have carried nothing since the last sweep, if there are enough to slow polling.
[[gnu::noinline]] void sweep_rings(Lane& lane, ipc::Nanoseconds now) {
  if (lane.hot.size() <= rings_worth_keeping || now - lane.swept_at < sweep_period) return;
  lane.swept_at = now;
  for (Channel* channel : lane.hot) {
    if (!std::exchange(channel->heard, false) && !std::exchange(channel->asked_back, true)) {
      lane.tell(*channel, FrameKind::ring_wanted, RingFrame{});
    }
  }
}

[[gnu::always_inline]] inline bool end_pass(Lane& lane, std::uint32_t polls, bool moved) {
  if (moved) lane.announce();
  if (polls % polls_per_sweep == 0) [[unlikely]] {
    sweep_rings(lane, ipc::now());
    // A call on a lane that keeps moving never waits for long enough to do this.
    moved |= sweep_trouble_if_due(lane);
  }
  return moved;
}

[[gnu::noinline]] void take_whole_as_frame(Lane& lane, Channel& channel, Envelope envelope, const std::byte* bytes,
                                           Bytes size) {
  ipc::Slot slot;
  ipc::Cell cell{&slot, const_cast<std::byte*>(bytes), ipc::Heading(0, size)};
  cell.heading.set_label(label_of(FrameKind::whole));
  body_of<EagerFrame>(cell).envelope = envelope;
  take_frame(lane, channel, cell);
}

// It ends the pass itself, to spare a return: see Port::poll.
[[gnu::noinline]] bool end_pass_with_links(Lane& lane, Driver driver, std::uint32_t polls, bool moved) {
  moved |= lane.remote->poll(driver);
  if (has_runnable_work(lane)) moved |= advance_work(lane, driver);
  lane.remote->board().flush();
  return end_pass(lane, polls, moved);
}

}  // namespace

void take_frame(Lane& lane, Channel& channel, const ipc::Cell& cell) {
  on_frame(lane, channel, cell, lane.own.phase == Presence::Phase::stopped ? Unexpected::keep_all : Unexpected::keep);
}

void take_whole(Lane& lane, Channel& channel, Envelope envelope, const std::byte* bytes, Bytes size) {
  if (!observed() && lane.own.phase != Presence::Phase::stopped) [[likely]] {
    Request* receive = lane.posted.take_at_once(envelope, [](const Request& /*receive*/) { return true; });
    if (receive != nullptr) return deliver(lane, *receive, envelope, bytes, size);
  }
  take_whole_as_frame(lane, channel, envelope, bytes, size);
}

bool progress(Lane& lane, Driver driver) {
  const std::uint32_t polls = lane.polls.load(std::memory_order_relaxed) + 1;
  lane.polls.store(polls, std::memory_order_relaxed);
  bool moved = false;
  if (lane.inbox.peek()) [[unlikely]] {
    drain_inbox(lane);
    moved = true;
  }
  // Backwards, since a channel that closes its ring leaves the list.
  for (std::size_t index = lane.hot.size(); index-- > 0;) {
    Channel& channel = *lane.hot[index];
    if (const ipc::Cell cell = channel.peek()) {
      drain_ring(lane, channel, cell);
      moved = true;
    }
  }
  if (lane.remote) [[unlikely]] {
    return end_pass_with_links(lane, driver, polls, moved);
  }
  if (has_runnable_work(lane)) moved |= advance_work(lane, driver);
  return end_pass(lane, polls, moved);
}

bool skip_idle_pass(Lane& lane) {
  return lane.mutex.if_favoured([&]() __attribute__((always_inline)) {
    const std::uint32_t polls = lane.polls.load(std::memory_order_relaxed) + 1;
    if (polls % polls_per_sweep == 0 || lane.inbox.peek() || lane.remote || has_runnable_work(lane)) return false;
    for (const Channel* channel : lane.hot) {
      if (channel->has_frame()) return false;
    }
    lane.polls.store(polls, std::memory_order_relaxed);
    return true;
  });
}

void abandon_ring(Lane& lane, Channel& channel) {
  if (!channel.reads_ring()) return;
  // The ring's next writer must find no frame in it.
  while (const ipc::Cell cell = channel.peek()) channel.consume(cell);
  channel.close_reader();
  std::erase(lane.hot, &channel);
}

}  // namespace weft
