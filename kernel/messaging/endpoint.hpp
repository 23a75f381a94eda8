// Endpoint is the part of a communicator that sends and receives: a context, a rank in it, and the peers.
#pragma once

#include "kernel/error/scope.hpp"
#include "kernel/group/group.hpp"
#include "kernel/messaging/envelope.hpp"

namespace weft {

class Lane;

class Endpoint : public ErrorScope {
 public:
  // `peers` are those whom ranks name: the remote group of an intercommunicator.
  Endpoint(Context context, Rank rank, Ref<Group> peers);

  Context context() const { return context_; }
  Rank rank() const { return rank_; }
  const Group& peers() const { return *peers_; }
  Lane& lane() const { return *lane_; }

  // Call before dropping the program's handle. Requests that are still pending then keep the endpoint alive.
  void close();

 private:
  Context context_;
  Rank rank_;
  Ref<Group> peers_;
  Lane* lane_;
};

}  // namespace weft
