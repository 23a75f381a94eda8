// HeadPages holds the heads of lent frames. A socket may read them at any later time, even after it has been closed, so
// no byte is ever written twice: full pages are left to the sockets that have them, and replaced.
#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <memory>
#include <span>

namespace weft::tcp {

class HeadPages {
 public:
  // Enough for a link's header and a few records.
  static constexpr std::size_t longest_head = 1 << 10;

  // Joins the pieces of one head. The result has no address if there is no memory.
  iovec store(std::span<const iovec> pieces);

 private:
  struct Unmap {
    void operator()(std::byte* pages) const;
  };

  std::unique_ptr<std::byte, Unmap> pages_;
  std::size_t used_ = 0;
};

}  // namespace weft::tcp
