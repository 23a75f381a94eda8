#include "kernel/hook/call.hpp"

#include <array>
#include <cstring>
#include <mutex>

#include "ipc/clock.hpp"
#include "kernel/hook/activity.hpp"
#include "kernel/hook/hooks.hpp"
#include "kernel/hook/window_calls.hpp"
#include "kernel/window/window.hpp"

namespace weft {
namespace {

constinit std::mutex numbering;
// The API table has fewer calls than that, as a test makes sure.
constinit std::array<std::atomic<const char*>, WEFT_HOOK_CALL_LIMIT> names{};
constinit thread_local int calls_entered = 0;

int peer_among(const Endpoint* endpoint, int rank) {
  if (endpoint == nullptr || rank < 0 || rank >= endpoint->peers().size()) return WEFT_HOOK_NO_PEER;
  return peer_for_hooks(endpoint->peers().member(Rank{rank}));
}

}  // namespace

constinit std::atomic<int> call_watchers = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool call_has_pass = false;

CallWatcher::CallWatcher() {
  ++call_watchers;
  review_window_shortcuts();
}

CallWatcher::~CallWatcher() {
  --call_watchers;
  review_window_shortcuts();
}

std::int32_t number_call(CallNumber& number, const char* name) {
  if (const std::int32_t known = number.load(std::memory_order_acquire); known != 0) return known;
  // A process may hold the wrappers of more than one interface.
  const std::lock_guard lock(numbering);
  std::int32_t place = 1;
  while (names.at(place) != nullptr && std::strcmp(names[place], name) != 0) ++place;
  // The library that holds the wrapper may be unloaded.
  if (names[place] == nullptr) names[place] = std::strcpy(new char[std::strlen(name) + 1], name);
  return number = place;
}

const char* name_of_call(std::int32_t number) { return names[number]; }

std::int64_t bytes_in(MPI_Count count, MPI_Datatype type) {
  const Datatype* const found = datatypes.find(reinterpret_cast<std::uintptr_t>(type));
  std::int64_t bytes = 0;
  return found == nullptr || count < 0 || __builtin_mul_overflow(count, found->size(), &bytes) ? 0 : bytes;
}

int peer_in(MPI_Comm comm, int rank) {
  return peer_among(communicators.find(reinterpret_cast<std::uintptr_t>(comm)), rank);
}

int peer_in(MPI_Win window, int rank) {
  return peer_among(windows.find(reinterpret_cast<std::uintptr_t>(window)), rank);
}

WatchedCall::WatchedCall(CallNumber& number, const char* name, const char* parameters,
                         std::span<const std::intptr_t> arguments, int peer, std::int64_t bytes)
    : call_{.number = number_call(number, name),
            .depth = calls_entered++,
            .parameters = parameters,
            .arguments = arguments.data(),
            .argument_count = static_cast<std::int32_t>(arguments.size()),
            .peer = peer,
            .bytes = bytes,
            .began = ipc::now(),
            .result = MPI_ERR_UNKNOWN},
      by_program_(!InHook::now()) {
  if (by_program_) {
    call_.name = name_of_call(call_.number);
    metered_ = meter_entry(call_.number, call_.bytes, call_.began);
    tell_hooks(&weft_hook_calls::call_begin, &call_);
  }
  call_has_pass = true;
}

WatchedCall::~WatchedCall() {
  // The wrapper has not taken it if the watch ended meanwhile.
  call_has_pass = false;
  --calls_entered;
  if (!by_program_) return;
  call_.ended = ipc::now();
  tell_hooks_in_reverse(&weft_hook_calls::call_end, &call_);
  if (metered_) meter_exit(call_.number, call_.ended);
}

}  // namespace weft
