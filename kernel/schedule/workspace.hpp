// Workspace is the memory that a running plan needs. A lane keeps a few, to spare it allocations and page faults.
#pragma once

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cstdlib>
#include <memory>

#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"

namespace weft {

constexpr Bytes cache_line = 64;
constexpr Bytes whole_lines(Bytes size) { return (size + cache_line - 1) & -cache_line; }

struct Workspace {
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  std::unique_ptr<std::byte, Free> memory;  // starts a cache line
  Bytes size = 0;
};

class WorkspacePool {
 public:
  Result<> take(Workspace& workspace, Bytes size) {
    if (!spares_.empty()) [[likely]] {
      workspace = std::move(spares_.back());
      spares_.pop_back();
      kept_ -= workspace.size;
      if (workspace.size >= size) [[likely]]
        return {};
      workspace = {};
    }
    workspace.size = whole_lines(std::max(size, least_size));
    workspace.memory.reset(static_cast<std::byte*>(std::aligned_alloc(cache_line, workspace.size)));
    if (!workspace.memory) return fail(MPI_ERR_NO_MEM, "there is no memory for {} bytes of working space", size);
    return {};
  }

  void give_back(Workspace& workspace) {
    if (spares_.size() < spares_.capacity() && kept_ + workspace.size <= most_kept) [[likely]] {
      kept_ += workspace.size;
      spares_.push_back(std::move(workspace));
    } else {
      workspace = {};
    }
  }

 private:
  static constexpr Bytes least_size = 512;
  // The scratch of a segmented reduction. What needs more takes long enough to pay for its own pages.
  static constexpr Bytes most_kept = 8 << 20;

  boost::container::static_vector<Workspace, 8> spares_;
  Bytes kept_ = 0;
};

}  // namespace weft
