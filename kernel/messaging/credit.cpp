#include "kernel/messaging/credit.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "kernel/control/settings.hpp"

namespace weft {
namespace {

constinit std::mutex mutex;
constinit Bytes buffered = 0;
constinit Bytes extension = 0;

void show(const Node& node) {
  const bool congested = buffered > settings().unexpected_limit + extension;
  if (node.own().congested.load(std::memory_order_relaxed) != congested) node.own().congested = congested;
}

}  // namespace

void Credit::settle() {
  const std::lock_guard lock(mutex);
  buffered += std::exchange(unsettled_, 0);
  if (buffered < settings().unexpected_limit) extension = 0;
  show(*node_);
}

void Credit::extend() {
  const std::lock_guard lock(mutex);
  extension = std::max<Bytes>(buffered, 0);
  show(*node_);
}

}  // namespace weft
