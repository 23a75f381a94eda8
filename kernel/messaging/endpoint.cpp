#include "kernel/messaging/endpoint.hpp"

#include <mutex>

#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/recovery/sweep.hpp"

namespace weft {

Endpoint::Endpoint(Context context, Rank rank, Ref<Group> peers) : rank_(rank), peers_(std::move(peers)) {
  rebind(context);
  if (!peers_->guests().empty()) peers_->guests().connect();
}

Endpoint::~Endpoint() {
  if (!peers_->guests().empty()) peers_->guests().disconnect();
}

void Endpoint::rebind(Context context) {
  context_ = context;
  lane_ = &lane_at(lane_of(context));
  quick_lane_.store(lane_, std::memory_order_relaxed);
  lane_->own.use(lane_->topic);
}

void Endpoint::close() {
  const std::lock_guard lock(*lane_);
  // Once it is gone, nothing would tell which messages to drop.
  if (trouble.any()) sweep_trouble(*lane_);
  if (pins_ > 0) kept_ = this;
}

}  // namespace weft
