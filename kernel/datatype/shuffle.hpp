// Shuffle copies a type that is an array of small cells, several at a time, by permuting the bytes of a vector. It
// needs AVX-512 VBMI2, whose masks keep it from touching the gaps.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "kernel/datatype/layout.hpp"

namespace weft {

class Datatype;

class Shuffle {
 public:
  // Null unless the processor can do it, and it is quicker than the layout, which is the type's.
  static std::unique_ptr<Shuffle> of(const Datatype& type, const Layout& layout);

  // It copies the packed bytes before this.
  Bytes reach() const { return reach_; }
  // How many of those from `offset` on it cannot begin with, as they are the rest of a cell.
  Bytes rest_of_cell(Bytes offset) const { return (cell_size_ - offset % cell_size_) % cell_size_; }

  // From the start of a cell, to anywhere.
  template <Direction Way>
  void copy(Address base, Bytes offset, Address packed, Bytes length) const {
    const Address memory = base + start_ + (offset == 0 ? 0 : offset / cell_size_ * stride_);
    Way == Direction::pack ? pack(memory, packed, length, offset + length > longest_unfetched)
                           : unpack(memory, packed, length);
  }

 private:
  // A step turns a window of memory into one vector of packed bytes, or back.
  static constexpr Bytes vector = 64;
  static constexpr Bytes window = 2 * vector;
  static constexpr std::uint8_t gap = 0xff;
  // Up to here the program's memory is likely to be in the nearer caches.
  static constexpr Bytes longest_unfetched = 64 << 10;

  static std::unique_ptr<Shuffle> of_cells(const Datatype& type, Bytes size, Bytes stride, Bytes reach);
  template <Direction Way>
  void take_steps(Address memory, Address packed, Bytes length, bool is_long) const;
  void pack(Address memory, Address packed, Bytes length, bool is_long) const;
  void unpack(Address memory, Address packed, Bytes length) const;

  alignas(vector) std::array<std::uint8_t, vector> in_window_{};  // where each packed byte lies
  std::array<std::uint8_t, window> in_vector_{};                  // and the reverse
  Bytes start_ = 0;                                               // of the first window
  Bytes packed_step_ = 0;
  Bytes memory_step_ = 0;
  Bytes cell_size_ = 0;
  Bytes stride_ = 0;
  Bytes reach_ = 0;
};

}  // namespace weft
