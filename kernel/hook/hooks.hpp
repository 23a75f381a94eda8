// The hook plugins of this process, and how they are told of something.
#pragma once

#include <ranges>
#include <span>
#include <string>

#include "kernel/error/result.hpp"
#include "kernel/group/process.hpp"
#include "schemas/hook.h"

namespace weft {

// Loads those that the settings ask for. Later calls give the same answer.
Result<> load_hooks();
// Empty until then. After a failure, those that were loaded before it.
std::span<const weft_hook_calls> hooks();
// The names of those that work together with the other ranks' hooks, with a comma between.
std::string collective_hooks();

int peer_for_hooks(ProcessName process);

// While one lives, its thread runs a hook's code.
class InHook {
 public:
  InHook();
  InHook(const InHook&) = delete;
  ~InHook();

  static bool now();
};

template <class Point, class... Arguments>
void tell_hooks(Point weft_hook_calls::* point, Arguments... arguments) {
  const InHook in_hook;
  for (const weft_hook_calls& hook : hooks()) {
    if (hook.*point != nullptr) (hook.*point)(arguments...);
  }
}

template <class Point, class... Arguments>
void tell_hooks_in_reverse(Point weft_hook_calls::* point, Arguments... arguments) {
  const InHook in_hook;
  for (const weft_hook_calls& hook : std::views::reverse(hooks())) {
    if (hook.*point != nullptr) (hook.*point)(arguments...);
  }
}

}  // namespace weft
