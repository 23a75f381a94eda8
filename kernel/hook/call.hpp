// The one point around every call. A generated wrapper passes through it only while something watches calls, and
// otherwise pays a load and a branch, or nothing if it has taken its shortcut: no shortcut is open to a watched
// process.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>

#include "kernel/tool/observation.hpp"
#include "schemas/hook.h"

namespace weft {

extern std::atomic<int> call_watchers;
// Set while a WatchedCall is on its way back into the wrapper that it came from.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local bool call_has_pass;

inline bool calls_watched() { return call_watchers.load(std::memory_order_relaxed) != 0; }

// Whether the wrapper must make a WatchedCall, and call itself again within that.
[[gnu::always_inline]] inline bool must_be_watched() {
  if (!calls_watched()) [[likely]] {
    return false;
  }
  return !std::exchange(call_has_pass, false);
}

// While one lives, calls that begin are watched. Make it with no lane held.
class CallWatcher {
 public:
  CallWatcher();
  CallWatcher(const CallWatcher&) = delete;
  ~CallWatcher();

 private:
  Observer observer_;
};

// Where a wrapper keeps the number of its call. It is 0 until the call has been watched.
using CallNumber = std::atomic<std::int32_t>;

// Gives the name its number if it has none.
std::int32_t number_call(CallNumber& number, const char* name);
// Null for a number that has not been given.
const char* name_of_call(std::int32_t number);

// These take a call's arguments before they have been checked.
std::int64_t bytes_in(MPI_Count count, MPI_Datatype type);
int peer_in(MPI_Comm comm, int rank);
int peer_in(MPI_Win window, int rank);

// Lives for as long as the call lasts.
class WatchedCall {
 public:
  WatchedCall(CallNumber& number, const char* name, const char* parameters, std::span<const std::intptr_t> arguments,
              int peer, std::int64_t bytes);
  WatchedCall(const WatchedCall&) = delete;
  ~WatchedCall();

  int returns(int result) { return call_.result = result; }

 private:
  weft_hook_call call_;
  bool by_program_;
  bool metered_ = false;
};

}  // namespace weft
