// A copy into memory that another thread may be watching for a flag.
#pragma once

#include "ipc/copy.hpp"

namespace weft::ipc {

// Moves one word with one store, and says whether the length was that of a word. Any memcpy may store a byte twice, and
// so undo the reset by a watcher that has seen the first store.
[[gnu::always_inline]] inline bool copy_if_word(std::byte* to, const std::byte* from, std::int64_t length) {
  if (length == 8) {
    std::memcpy(to, from, 8);
  } else if (length == 4) {
    std::memcpy(to, from, 4);
  } else if (length == 2) {
    std::memcpy(to, from, 2);
  } else if (length == 1) {
    *to = *from;
  } else {
    return false;
  }
  return true;
}

}  // namespace weft::ipc
