// Pass is one copy kernel: a loop over elements that makes a few moves, of widths fixed at compile time, in each.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernel/object/units.hpp"

namespace weft {

// An integer, because the program's addresses may count from MPI_BOTTOM.
using Address = std::uintptr_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

enum class Direction : std::uint8_t { pack, unpack };

// Where successive elements lie in the program's memory: a stride apart, or at listed offsets.
struct Places {
  Address base;
  Bytes stride = 0;
  const std::int32_t* offsets = nullptr;

  Address operator[](Count index) const { return base + (offsets != nullptr ? offsets[index] : index * stride); }
  Places from(Count index) const {
    return offsets != nullptr ? Places{base, 0, offsets + index} : Places{(*this)[index], stride};
  }
};

// Rows of evenly spaced elements.
struct Rows {
  Places firsts;
  Count count;
  Bytes stride;  // within a row
  Count length;
  Bytes packed_stride;  // between rows
};

// `width` bytes at an offset in an element, and at an offset in its packed form.
struct Move {
  Bytes memory;
  Bytes packed;
  Bytes width;
};

// Those of a record rarely need an allocation.
using MoveList = boost::container::small_vector<Move, 32>;

class Pass {
 public:
  // The offsets of four moves, the pointers and the strides just fit the registers of x86-64.
  static constexpr std::size_t most_moves = 4;
  // What every 64-bit processor moves with one instruction.
  static constexpr Bytes widest_move = 16;

  using Moves = std::array<Move, most_moves>;
  using Kernel = void (*)(const Moves&, Direction, const Places&, Address, Bytes, Count);
  using RowsKernel = void (*)(Direction, const Rows&, Address);

  // The passes that together copy `runs`, which may have any widths. The first lies at offset 0.
  static std::vector<Pass> compile(std::span<const Move> runs);

  void run(Direction direction, const Places& memory, Address packed, Bytes packed_stride, Count count) const {
    kernel_(moves_, direction, memory, packed, packed_stride, count);
  }
  // Null unless the pass is all of its element, and that is so short that a call for each row would count.
  RowsKernel rows_kernel() const { return rows_kernel_; }

 private:
  Kernel kernel_ = nullptr;
  RowsKernel rows_kernel_ = nullptr;
  Moves moves_{};
};

}  // namespace weft
