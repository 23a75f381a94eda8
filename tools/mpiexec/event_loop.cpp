#include "tools/mpiexec/event_loop.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <memory>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

EventLoop::EventLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)) { require(bool(epoll_), "create an event queue"); }

void EventLoop::watch(int descriptor, Handler handler, std::uint32_t events) {
  if (!watched_.insert_or_assign(descriptor, std::move(handler)).second) return;
  epoll_event event{.events = events, .data = {.fd = descriptor}};
  require(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) == 0, "watch a descriptor");
}

void EventLoop::rewatch(int descriptor, std::uint32_t events) {
  epoll_event event{.events = events, .data = {.fd = descriptor}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, descriptor, &event);
}

void EventLoop::forget(int descriptor) {
  if (watched_.erase(descriptor) > 0) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
}

void EventLoop::after(Seconds delay, Handler handler) {
  timers_.emplace(Clock::now() + std::chrono::ceil<Clock::duration>(delay), std::move(handler));
}

void EventLoop::run_once() {
  int milliseconds = -1;
  if (!timers_.empty()) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(timers_.begin()->first - Clock::now());
    milliseconds = std::clamp<std::int64_t>(wait.count(), 0, INT_MAX);
  }
  std::array<epoll_event, 256> events;
  const int ready = epoll_wait(epoll_.get(), events.data(), events.size(), milliseconds);
  for (int index = 0; index < ready; ++index) {
    // A handler may forget any descriptor, its own too, so it is looked up late and called as a copy.
    if (const auto entry = watched_.find(events[index].data.fd); entry != watched_.end()) Handler(entry->second)();
  }
  const Clock::time_point now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first < now) timers_.extract(timers_.begin()).mapped()();
}

bool EventLoop::run_until(const std::function<bool()>& condition, Seconds limit) {
  const auto is_late = std::make_shared<bool>(false);
  after(limit, [is_late] { *is_late = true; });
  while (!condition()) {
    if (*is_late) return false;
    run_once();
  }
  return true;
}

}  // namespace weft::launch
