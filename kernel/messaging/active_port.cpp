#include "kernel/messaging/active_port.hpp"

#include <algorithm>

#include "kernel/messaging/remote_channel.hpp"
#include "kernel/messaging/sending.hpp"

namespace weft {

static_assert(WEFT_LONGEST_ACTIVE_MESSAGE <= single_frame_limit);

ActivePort::ActivePort(Endpoint& endpoint, weft_listener& listener)
    : endpoint_(endpoint),
      listener_(listener),
      turns_(endpoint.lane().requests.take(endpoint.lane(), Request::Kind::operation)) {
  Lane& lane = endpoint.lane();
  turns_.operation = this;
  turns_.children = 0;
  turns_.set_done(true);
  lane.ports.insert(position_in(lane, context()), this);
  lane.own.use(lane.topic);
}

ActivePort::~ActivePort() {
  Lane& lane = endpoint_.lane();
  if (!turns_.done()) {
    lane.runnable.remove(turns_);
    --lane.operations;
  }
  lane.release(turns_);
  lane.ports.erase(position_in(lane, context()));
}

std::vector<ActivePort*>::iterator ActivePort::position_in(Lane& lane, Context context) {
  return std::ranges::lower_bound(lane.ports, context, {}, &ActivePort::context);
}

bool ActivePort::tell(Rank to, const Buffer& bytes, bool more) {
  Channel& channel = channel_to(to);
  RemoteChannel* remote = more ? channel.remote() : nullptr;
  if (remote != nullptr) remote->expect_more(true);
  // Nothing is kept at the other end, so its credit does not count.
  const bool left = send_in_one_frame(channel, bytes, {context(), endpoint_.rank(), active_tag});
  if (remote != nullptr) remote->expect_more(false);
  return left || endpoint_.trouble.any();
}

void ActivePort::rouse() {
  if (!turns_.done()) return;
  Lane& lane = endpoint_.lane();
  turns_.set_done(false);
  ++lane.operations;
  lane.schedule(turns_);
  // The program is here, and will probably wait next. If the service thread took it for absent, it would take the core
  // and do the work first. The program would then not poll, and each later request would go the same slow way.
  lane.polls.store(lane.polls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  lane.watch();
}

void ActivePort::deliver(Lane& lane, Envelope envelope, const std::byte* bytes, Bytes size) {
  const auto found = position_in(lane, envelope.context);
  if (found == lane.ports.end() || (*found)->context() != envelope.context) return;
  if (number(envelope.source) >= (*found)->endpoint_.peers().size()) return;
  // The program may have been told that its buffers are its own again.
  if ((*found)->endpoint_.trouble.any()) return;
  weft_listener& listener = (*found)->listener_;
  listener.arrived(&listener, number(envelope.source), bytes, size);
}

Progress ActivePort::advance(Lane& lane, Driver /*driver*/) {
  // With children it would wait for them alone, though the listener has other things to look at.
  lane.parent = nullptr;
  if (endpoint_.trouble.any()) return Progress::done;
  const int verdict = listener_.advance(&listener_);
  if (verdict == WEFT_TASK_DONE) return Progress::done;
  return verdict == WEFT_TASK_MOVED ? Progress::some : Progress::none;
}

}  // namespace weft
