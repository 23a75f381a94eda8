// Endpoint is the part of a communicator that sends and receives: a context, a rank in it, and the peers.
#pragma once

#include "kernel/error/scope.hpp"
#include "kernel/group/group.hpp"
#include "kernel/messaging/envelope.hpp"
#include "kernel/messaging/routes.hpp"
#include "kernel/messaging/send_buffer.hpp"
#include "kernel/recovery/trouble.hpp"

namespace weft {

class Lane;

class Endpoint : public ErrorScope {
 public:
  // `peers` are those whom ranks name: the remote group of an intercommunicator.
  Endpoint(Context context, Rank rank, Ref<Group> peers);
  ~Endpoint() override;

  Context context() const { return context_; }
  Rank rank() const { return rank_; }
  const Group& peers() const { return *peers_.get(); }
  Lane& lane() const { return *lane_; }
  // For shortcuts, which go on only if it favours their thread. It is the same lane until the endpoint is revoked, so
  // they need no test for that.
  Lane& quick_lane() const { return *quick_lane_.load(std::memory_order_relaxed); }
  void divert_shortcuts(Lane& closed) { quick_lane_ = &closed; }

  // Gives another context to an endpoint that has not been used.
  void rebind(Context context);
  // Call before dropping the program's handle. Requests that are still pending then keep the endpoint alive.
  void close();

  // Requests count their holds under the lane's lock, which spares each of them an atomic reference.
  void pin() { ++pins_; }
  void unpin() {
    --pins_;
    if (pins_ == 0 && kept_) [[unlikely]] {
      kept_.reset();
    }
  }
  bool unpin_unless_last() {
    if (pins_ <= 1) return false;
    --pins_;
    return true;
  }

  Routes routes;
  AttachedBuffer attached_buffer;

 private:
  Context context_;
  Rank rank_;
  std::int32_t pins_ = 0;
  Ref<Group> peers_;
  Lane* lane_;
  std::atomic<Lane*> quick_lane_;
  Ref<Endpoint> kept_;

 public:
  Trouble trouble;  // last, out of the way of what every message needs
};

}  // namespace weft
