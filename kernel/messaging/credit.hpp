// Credit bounds the payload that this process buffers for messages that have no receive yet. Past the limit it shows
// itself congested, and its peers send envelopes alone. What is on its way by then fits in its own rings and in the
// windows of its links.
#pragma once

#include <cstdlib>

#include "kernel/messaging/node.hpp"

namespace weft {

// One lane's account, which it settles with the process's total only now and then.
class Credit {
 public:
  explicit Credit(const Node& node) : node_(&node) {}

  void charge(Bytes bytes) {
    unsettled_ += bytes;
    if (std::abs(unsettled_) > settling_step) [[unlikely]] {
      settle();
    }
  }
  void refund(Bytes bytes) { charge(-bytes); }

  // Allows as much again as the limit, until the backlog has been received.
  void extend();

 private:
  static constexpr Bytes settling_step = 64 << 10;

  void settle();

  const Node* node_;
  Bytes unsettled_ = 0;
};

}  // namespace weft
