// Workspace is the memory that a running plan needs. A lane keeps some, to spare it allocations and page faults.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "ipc/slot.hpp"
#include "kernel/object/units.hpp"

namespace weft {

constexpr Bytes whole_lines(Bytes size) { return (size + ipc::cache_line - 1) & -Bytes{ipc::cache_line}; }

// Stands in front of its memory.
struct alignas(ipc::cache_line) Workspace {
  struct Free {
    void operator()(Workspace* workspace) const { std::free(workspace); }
  };
  using Pointer = std::unique_ptr<Workspace, Free>;

  std::byte* memory() { return reinterpret_cast<std::byte*>(this + 1); }

  Bytes size;
  Workspace* next;
};

class WorkspacePool {
 public:
  // Null if there is no memory.
  Workspace::Pointer take(Bytes size) { return top_ != nullptr && top_->size >= size ? pop() : replace_top(size); }

  void give_back(Workspace::Pointer workspace) {
    if (workspace->size > most_kept) return;
    while (kept_ + workspace->size > most_kept) pop();
    kept_ += workspace->size;
    workspace->next = top_;
    top_ = workspace.release();
  }

 private:
  // The scratch of a segmented reduction. What needs more takes long enough to pay for its own pages.
  static constexpr Bytes most_kept = 32 << 20;

  Workspace::Pointer pop() {
    kept_ -= top_->size;
    return Workspace::Pointer(std::exchange(top_, top_->next));
  }

  [[gnu::cold]] Workspace::Pointer replace_top(Bytes size) {
    if (top_ != nullptr) pop();
    size = whole_lines(size + 1);
    void* memory = std::aligned_alloc(alignof(Workspace), sizeof(Workspace) + size);
    return Workspace::Pointer(memory == nullptr ? nullptr : new (memory) Workspace{size, nullptr});
  }

  Workspace* top_ = nullptr;
  Bytes kept_ = 0;
};

}  // namespace weft
