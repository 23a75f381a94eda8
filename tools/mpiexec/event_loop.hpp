// EventLoop calls handlers when descriptors are ready and when timers are due, all in one thread.
// Unlike Boost.Asio it leaves descriptors blocking, which matters for those that mpiexec shares with the user's shell.
#pragma once

#include <sys/epoll.h>

#include <chrono>
#include <functional>
#include <map>
#include <unordered_map>

#include "ipc/descriptor.hpp"

namespace weft::launch {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

class EventLoop {
 public:
  using Handler = std::function<void()>;

  EventLoop();

  // The handler runs for as long as the descriptor is ready, and must bear being called when it is not.
  void watch(int descriptor, Handler handler, std::uint32_t events = EPOLLIN);
  // Changes what a watched descriptor is watched for.
  void rewatch(int descriptor, std::uint32_t events);
  // Does nothing if the descriptor is not watched. Call it before closing one that is.
  void forget(int descriptor);
  void after(Seconds delay, Handler handler);

  // Waits until something happens, and handles it. Descriptors come before timers.
  void run_once();
  // Tells whether the condition has come true within the time.
  bool run_until(const std::function<bool()>& condition, Seconds limit);

 private:
  ipc::Descriptor epoll_;
  std::unordered_map<int, Handler> watched_;
  std::multimap<Clock::time_point, Handler> timers_;
};

}  // namespace weft::launch
