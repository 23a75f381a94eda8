#include "plugins/transport/tcp/head_pages.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace weft::tcp {
namespace {

// Several hundred frames share the two system calls.
constexpr std::size_t mapped_size = 64 << 10;

}  // namespace

void HeadPages::Unmap::operator()(std::byte* pages) const { munmap(pages, mapped_size); }

iovec HeadPages::store(std::span<const iovec> pieces) {
  std::size_t size = 0;
  for (const iovec& piece : pieces) size += piece.iov_len;
  if (pages_ == nullptr || used_ + size > mapped_size) {
    void* const fresh = mmap(nullptr, mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED) return {};
    pages_.reset(static_cast<std::byte*>(fresh));
    used_ = 0;
  }
  const iovec stored{pages_.get() + used_, size};
  for (const iovec& piece : pieces) {
    std::copy_n(static_cast<const std::byte*>(piece.iov_base), piece.iov_len, pages_.get() + used_);
    used_ += piece.iov_len;
  }
  return stored;
}

}  // namespace weft::tcp
