#include "kernel/tool/variables.hpp"

#include <array>
#include <mutex>

#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {
namespace {

using Scope = std::optional<Context>;

std::uint64_t sum_lanes(auto count) {
  std::uint64_t sum = 0;
  if (has_lanes()) under_each_lane([&](Lane& lane) { count(lane, sum); });
  return sum;
}

template <Counter Which>
std::uint64_t counter_of(Scope /*scope*/) {
  return total_of(Which);
}

template <std::int64_t LinkFigures::* Figure>
std::uint64_t of_links(Scope /*scope*/) {
  return sum_lanes(
      [](Lane& lane, std::uint64_t& sum) { sum += lane.remote ? lane.remote->board().figures().*Figure : 0; });
}

bool lies_in(Scope scope, const Envelope& envelope) { return !scope || envelope.context == *scope; }

std::uint64_t posted(Scope scope) {
  return sum_lanes([&](Lane& lane, std::uint64_t& sum) {
    lane.posted.for_each([&](const Request& receive) { sum += lies_in(scope, receive.envelope) ? 1 : 0; });
  });
}

std::uint64_t unexpected(Scope scope) {
  return sum_lanes([&](Lane& lane, std::uint64_t& sum) {
    lane.kept.for_each([&](const Message& message) { sum += lies_in(scope, message.envelope) ? 1 : 0; });
  });
}

std::uint64_t buffered(Scope /*scope*/) {
  return sum_lanes([](Lane& lane, std::uint64_t& sum) {
    lane.kept.for_each(
        [&](const Message& message) { sum += message.state != Message::State::offered ? message.size : 0; });
  });
}

std::uint64_t congested(Scope /*scope*/) { return has_lanes() && this_node().own().congested ? 1 : 0; }

constexpr int counter = MPI_T_PVAR_CLASS_COUNTER;
constexpr int aggregate = MPI_T_PVAR_CLASS_AGGREGATE;
constexpr int level = MPI_T_PVAR_CLASS_LEVEL;
using enum Subject;

constexpr auto variables = std::to_array<PerformanceVariable>({
    {"messages_sent", counter, messaging, false, counter_of<Counter::messages_sent>,
     "The messages that have left, those of collectives, windows and files among them"},
    {"bytes_sent", aggregate, messaging, false, counter_of<Counter::bytes_sent>,
     "The bytes of the messages that have left"},
    {"offers_sent", counter, messaging, false, counter_of<Counter::offers_sent>,
     "The messages whose data had to wait for a receive, because of their size or for want of credit"},
    {"messages_arrived", counter, messaging, false, counter_of<Counter::messages_arrived>,
     "The messages that have arrived"},
    {"bytes_arrived", aggregate, messaging, false, counter_of<Counter::bytes_arrived>,
     "The bytes of the messages that have arrived"},
    {"messages_unexpected", counter, messaging, false, counter_of<Counter::messages_kept>,
     "The messages that have arrived before their receive"},
    {"bytes_unexpected", aggregate, messaging, false, counter_of<Counter::bytes_kept>,
     "The bytes of the messages that have arrived before their receive"},
    {"sleeps", counter, messaging, false, counter_of<Counter::sleeps>, "How often a blocked call has gone to sleep"},
    {"sleep_time", MPI_T_PVAR_CLASS_TIMER, messaging, false, counter_of<Counter::sleep_time>,
     "The seconds for which blocked calls have slept"},
    {"posted_queue", level, messaging, false, posted, "The receives that wait for a message"},
    {"unexpected_queue", level, messaging, false, unexpected, "The messages that wait for a receive"},
    {"unexpected_memory", level, messaging, false, buffered, "The bytes that are buffered for those messages"},
    {"congested", MPI_T_PVAR_CLASS_STATE, messaging, false, congested,
     "Whether senders are held back, because unexpected_limit has been reached"},
    {"communicator_posted_queue", level, messaging, true, posted,
     "The communicator's receives that wait for a message"},
    {"communicator_unexpected_queue", level, messaging, true, unexpected,
     "The communicator's messages that wait for a receive"},
    {"links_made", counter, links, false, of_links<&LinkFigures::links>,
     "The links that have been made to other nodes"},
    {"link_bytes_sent", aggregate, links, false, of_links<&LinkFigures::bytes_sent>,
     "The bytes that transports have been given, with all headers"},
    {"link_bytes_received", aggregate, links, false, of_links<&LinkFigures::bytes_received>,
     "The bytes that transports have brought in, with all headers"},
    {"link_breaks", counter, links, false, of_links<&LinkFigures::breaks>, "How often a link's connection has broken"},
    {"link_frames_replayed", counter, links, false, of_links<&LinkFigures::frames_replayed>,
     "The frames that have been sent again after a break or a swap"},
});

}  // namespace

std::span<const PerformanceVariable> performance_variables() { return variables; }

}  // namespace weft
