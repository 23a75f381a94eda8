// ActivePort sends and takes in the active messages of one endpoint: those that go to a listener, not to a receive.
// They travel as whole messages with a tag that no receive can have, so only the unmatched path knows of them.
#pragma once

#include <limits>

#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/lane.hpp"
#include "schemas/active_messages.h"

struct weft_port {};

namespace weft {

constexpr Tag active_tag{std::numeric_limits<std::int32_t>::min()};

// Made, used and destroyed under the lane's lock. The endpoint and the listener outlive it.
class ActivePort final : public weft_port, Operation {
 public:
  ActivePort(Endpoint& endpoint, weft_listener& listener);
  ActivePort(const ActivePort&) = delete;
  ~ActivePort() override;

  // As in schemas/active_messages.h.
  bool tell(Rank to, const Buffer& bytes, bool more);
  void rouse();
  void depend(Rank rank, int change) { channel_to(rank).transfers += change; }

  // Takes in a message that has the active tag.
  static void deliver(Lane& lane, Envelope envelope, const std::byte* bytes, Bytes size);

 private:
  Result<> start(Lane& /*lane*/) override { return {}; }
  Progress advance(Lane& lane, Driver driver) override;
  // No receive in this context has a wildcard for its tag.
  Context context() const { return collective_twin(endpoint_.context()); }
  static std::vector<ActivePort*>::iterator position_in(Lane& lane, Context context);
  Channel& channel_to(Rank rank) const { return endpoint_.lane().channel(endpoint_.peers().member(rank)); }

  Endpoint& endpoint_;
  weft_listener& listener_;
  Request& turns_;  // done unless the listener has been roused
};

}  // namespace weft
