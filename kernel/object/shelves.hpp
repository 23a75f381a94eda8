// Shelves keep spare blocks of memory by grade of size. The heap would take a hundred instructions for a small block,
// and page faults for a large one.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>

#include "kernel/object/units.hpp"

namespace weft {

// `Grades` has their `count`, and the `size_of` each.
template <class Grades>
class Shelves {
 public:
  using Memory = std::unique_ptr<std::byte[]>;

  Shelves() = default;
  Shelves(const Shelves&) = delete;
  ~Shelves() { trim(0, 0); }

  bool has(int grade) const { return tops_[grade] != nullptr; }
  // A new block if none is spare.
  Memory take(int grade) {
    if (!has(grade)) [[unlikely]] {
      return std::make_unique_for_overwrite<std::byte[]>(Grades::size_of(grade));
    }
    return take_spare(grade);
  }
  void put(int grade, Memory block) {
    spare_bytes_ += Grades::size_of(grade);
    std::memcpy(block.get(), static_cast<const void*>(&tops_[grade]), sizeof(std::byte*));
    tops_[grade] = block.release();
  }

  Bytes spare_bytes() const { return spare_bytes_; }
  // The grade that is in use loses its blocks last.
  [[gnu::noinline]] void trim(Bytes most_spare, int in_use) {
    for (int step = 1; spare_bytes_ > most_spare; ++step) {
      const int grade = (in_use + step) % Grades::count;
      while (spare_bytes_ > most_spare && has(grade)) take_spare(grade);
    }
  }

 private:
  Memory take_spare(int grade) {
    Memory block(tops_[grade]);
    std::memcpy(static_cast<void*>(&tops_[grade]), block.get(), sizeof(std::byte*));
    spare_bytes_ -= Grades::size_of(grade);
    return block;
  }

  // Each block begins with the address of the next.
  std::array<std::byte*, Grades::count> tops_{};
  Bytes spare_bytes_ = 0;
};

}  // namespace weft
