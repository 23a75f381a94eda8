#include "kernel/window/window.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>

#include "kernel/communicator/derive.hpp"
#include "kernel/guest/guest_book.hpp"
#include "kernel/hook/window_calls.hpp"
#include "kernel/host/host.hpp"
#include "kernel/memory/heap.hpp"
#include "kernel/messaging/idleness.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/schedule/collectives.hpp"
#include "kernel/window/window_hints.hpp"

namespace weft {
namespace {

Result<const weft_onesided_calls*> plugin_calls(Window::Interface interface) {
  static constinit std::atomic<const void*> calls = nullptr;
  const bool for_openshmem = interface == Window::Interface::openshmem;
  if (calls == nullptr || for_openshmem) {
    const LoadedPlugin loaded = WEFT_TRY(open_plugin("onesided", ""));
    if (for_openshmem && !has_capability(*loaded.plugin, "openshmem")) {
      return fail(MPI_ERR_OTHER, "the plugin {} cannot serve OpenSHMEM; install a later one", title(*loaded.plugin));
    }
    calls = watchable(loaded);
  }
  return static_cast<const weft_onesided_calls*>(calls.load());
}

// Rank 0 says whether the window goes on its parent's lane. Its requests then share the parent's links: a target that
// waits in a call on the parent serves them at once, and a later message does not overtake them.
Result<ContextBlock> contexts_near(Communicator& parent, bool shares_lane) {
  const ContextBlock own = WEFT_TRY(next_contexts(parent));
  ContextBlock near;
  if (shares_lane && parent.rank() == Rank{0}) near = parent.mint().mint_on(parent.lane().index);
  WEFT_TRY(broadcast(parent.team(), &near, sizeof near, Rank{0}));
  near.edition = own.edition;
  return near.own() != Context{} ? near : own;
}

}  // namespace

constinit HandleTable<Window> windows;
[[gnu::tls_model("initial-exec")]] constinit thread_local int calls_until_breath = 0;

Result<Ref<Window>> Window::open(Communicator& parent, int flavor, weft_window_memory memory, const Info& hints,
                                 Interface interface) {
  WEFT_TRY(parent.check_intra());
  if (memory.size < 0) return fail(MPI_ERR_SIZE, "size is {}, but must not be negative", memory.size);
  if (memory.unit <= 0) return fail(MPI_ERR_DISP, "disp_unit is {}, but must be positive", memory.unit);
  const std::string operations = hints.get("accumulate_ops").value_or("");
  weft_window_setup setup{flavor, hints.get("alloc_shared_noncontig") == "true",
                          operations == "same_op" || operations == "same_op_no_op",
                          WEFT_TRY(heap::alignment_in(hints))};
  if (const NodeMap* map = memory_map_of(parent.group())) {
    setup.neighbours = map->neighbours.data();
    setup.neighbour_count = static_cast<std::int32_t>(map->neighbours.size());
  }
  setup.bare_words = interface == Interface::openshmem ? 1 : 0;
  const weft_onesided_calls& calls = *WEFT_TRY(plugin_calls(interface));

  // Threads that each have a window must not share a lock.
  const bool spans_nodes = interface == Interface::mpi && setup.neighbours != nullptr;
  const ContextBlock contexts =
      WEFT_TRY(spans_nodes ? contexts_near(parent, !expects_concurrent_calls()) : next_contexts(parent));
  Ref<Window> window(new Window(contexts, parent, calls, flavor));
  take_first_window_hints(window->hints_, hints);
  const Result<> opened = plugin_outcome(calls.open(window.get(), &setup, &memory, &window->plugin_window_));
  window->finish_opening();
  if (!opened) {
    window->close();
    return opened.error();
  }
  window->base_ = memory.base;
  window->extent_ = memory.size;
  window->unit_ = memory.unit <= INT_MAX ? static_cast<int>(memory.unit) : MPI_UNDEFINED;
  return window;
}

Result<> Window::free() {
  if (!trouble.any()) WEFT_TRY(epochs_.check_all_closed());
  WEFT_TRY(attributes_.clear(*this));
  WEFT_TRY(ask(&weft_onesided_calls::close));
  close();
  return {};
}

void abandon_broken_windows() {
  for (const Ref<Window>& window : windows.published()) {
    if (!window->trouble.any()) continue;
    static_cast<void>(window->ask(&weft_onesided_calls::close));
    window->close();
    windows.withdraw(*window);
  }
}

void Window::breathe(int calls) const {
  calls_until_breath -= calls;
  if (calls_until_breath > 0) return;
  calls_until_breath = calls_per_breath;
  if (!poll(lane()) && this_node().crowded()) sched_yield();
}

bool Window::try_to_end_exposure() {
  if (calls_->end_exposure(plugin_window_) == 0) return false;
  epochs_.end_exposure();
  return true;
}

std::optional<void*> Window::predefined_attribute(int keyval) {
  switch (keyval) {
    case MPI_WIN_BASE: return base_;
    case MPI_WIN_SIZE: return &extent_;
    case MPI_WIN_DISP_UNIT: return &unit_;
    case MPI_WIN_CREATE_FLAVOR: return &flavor_;
    case MPI_WIN_MODEL: return &model_;
    default: return std::nullopt;
  }
}

}  // namespace weft
