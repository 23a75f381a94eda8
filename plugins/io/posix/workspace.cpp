#include "plugins/io/posix/workspace.hpp"

#include <mutex>
#include <new>
#include <utility>

#include "ipc/round_up.hpp"

namespace weft::posix {
namespace {

// Room for what the default hints need on a local file system.
constexpr Bytes worth_keeping = 8 * mebibyte;

constinit std::mutex pool_mutex;
constinit Workspace* first_idle = nullptr;

}  // namespace

std::byte* Scratch::reserve(Bytes size) {
  if (size > size_) {
    const Bytes rounded = round_up(size, page);
    auto* bytes = static_cast<std::byte*>(std::aligned_alloc(page, rounded));
    if (bytes == nullptr) throw std::bad_alloc();
    bytes_.reset(bytes);
    size_ = rounded;
  }
  return bytes_.get();
}

Workspace::Lease Workspace::borrow() {
  const std::lock_guard lock(pool_mutex);
  return Lease(first_idle != nullptr ? std::exchange(first_idle, first_idle->next_idle_) : new Workspace);
}

void Workspace::GiveBack::operator()(Workspace* workspace) const {
  const std::lock_guard lock(pool_mutex);
  workspace->next_idle_ = std::exchange(first_idle, workspace);
}

void Workspace::trim() {
  const std::lock_guard lock(pool_mutex);
  for (Workspace** link = &first_idle; *link != nullptr;) {
    Workspace& idle = **link;
    const auto listed = static_cast<Bytes>(idle.blocks.capacity() * sizeof(weft_block));
    if (idle.image.size() + idle.packed.size() + idle.visitors.size() + listed > worth_keeping) {
      delete std::exchange(*link, idle.next_idle_);
    } else {
      link = &idle.next_idle_;
    }
  }
}

}  // namespace weft::posix
