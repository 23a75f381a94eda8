#include "kernel/hook/window_calls.hpp"

#include <cstddef>
#include <cstring>
#include <mutex>

#include "kernel/hook/call.hpp"

namespace weft {
namespace {

constinit std::mutex mutex;
constinit const weft_onesided_calls* original = nullptr;
constinit weft_onesided_calls copy{};

template <class... Arguments>
int decline(Arguments... /*arguments*/) {
  return 0;
}

// Other threads call through the entry meanwhile, and either value serves them. Their load is a part of the call
// instruction, which is atomic for an aligned word; written as an atomic load, it would be an instruction more.
template <class... Arguments>
[[gnu::no_sanitize_thread, gnu::noinline]] void review(int (*weft_onesided_calls::*entry)(Arguments...), bool watched) {
  __atomic_store_n(&(copy.*entry), watched ? decline<Arguments...> : original->*entry, __ATOMIC_RELAXED);
}

void review_all() {
  const bool watched = calls_watched();
  review(&weft_onesided_calls::put_at_once, watched);
  review(&weft_onesided_calls::get_at_once, watched);
  review(&weft_onesided_calls::update_at_once, watched);
  review(&weft_onesided_calls::lock_at_once, watched);
  review(&weft_onesided_calls::unlock_at_once, watched);
  review(&weft_onesided_calls::flush_at_once, watched);
}

}  // namespace

const weft_onesided_calls* watchable(const LoadedPlugin& loaded) {
  const std::lock_guard lock(mutex);
  if (original == nullptr) {
    original = static_cast<const weft_onesided_calls*>(loaded.calls);
    std::memcpy(&copy, original,
                has_capability(*loaded.plugin, "openshmem") ? sizeof copy : offsetof(weft_onesided_calls, order));
    review_all();
  }
  return &copy;
}

void review_window_shortcuts() {
  const std::lock_guard lock(mutex);
  if (original != nullptr) review_all();
}

}  // namespace weft
