// ContextBlock is the contexts that a communicator may give to its children without asking any other process.
#pragma once

#include <cstdint>

#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"

namespace weft {

// Blocks nest: a block is its owner's context, followed by the smaller blocks of its children. All members of a
// communicator create its children in one order, so their copies of its block stay equal.
class ContextBlock {
 public:
  ContextBlock() = default;

  // The block of MPI_COMM_WORLD, which every process knows.
  static ContextBlock of_world();
  // A block that no process has used or ever will, unless this one tells it.
  static Result<ContextBlock> mint();

  Context own() const { return own_; }
  bool exhausted() const { return children_left_ == 0; }
  // Consecutive children are on consecutive lanes. The block is not exhausted.
  ContextBlock take_child();
  // A fresh block for the next child alone, on the lane where that child belongs.
  Result<ContextBlock> mint_child();
  // Takes further children from `fresh`.
  void refill(const ContextBlock& fresh);

 private:
  ContextBlock(std::uint64_t own, std::uint32_t level);

  Context own_{};
  std::uint64_t next_child_ = 0;
  std::uint32_t children_left_ = 0;
  std::uint32_t level_ = 0;
};

}  // namespace weft
