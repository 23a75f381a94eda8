#include "kernel/tool/observation.hpp"

#include <array>

#include "kernel/hook/messages.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/tool/events.hpp"

namespace weft {
namespace {

constinit std::array<std::atomic<std::uint64_t>, static_cast<int>(Counter::count)> totals{};

}  // namespace

constinit std::atomic<int> observers = 0;

Observer::Observer() {
  ++observers;
  for (int index = 0; has_lanes() && index < lane_count; ++index) lane_at(index).mutex.end_favour();
}

std::uint64_t total_of(Counter counter) { return totals[static_cast<int>(counter)]; }

void add_to(Counter counter, std::uint64_t amount) {
  totals[static_cast<int>(counter)].fetch_add(amount, std::memory_order_relaxed);
}

void record_passage(Passage passage, const Channel& channel, Envelope envelope, Bytes size) noexcept {
  struct Record {
    Counter messages;
    Counter bytes;
    EventKind event;
  };
  constexpr std::array records{Record{Counter::messages_sent, Counter::bytes_sent, EventKind::message_sent},
                               Record{Counter::messages_arrived, Counter::bytes_arrived, EventKind::message_arrived},
                               Record{Counter::messages_kept, Counter::bytes_kept, EventKind::message_unexpected}};
  const Record& record = records[static_cast<int>(passage)];
  add_to(record.messages);
  add_to(record.bytes, size);
  if (passage == Passage::sent) follow_departure(channel, envelope, size);
  raise_event(record.event, envelope.context, channel.process(), {number(envelope.tag), size});
}

}  // namespace weft
