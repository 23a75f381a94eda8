// ContextBlock is the contexts that a communicator may give to its children without asking any other process.
#pragma once

#include <atomic>
#include <cstdint>

#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"
#include "kernel/schedule/selection.hpp"

namespace weft {

// A context, from the top: the bit of collective_twin, a bit for contexts that span jobs, the bit of
// two_group_twin, the job rank of the process that minted it, and a number that this process has never minted before.
constexpr int minted_bits = 61;

// Where processes that share no communicator yet leave notes for each other.
constexpr Context notes_context{7};

// An intercommunicator has the twin of the context of its whole().
constexpr Context two_group_twin(Context context) { return Context{number(context) | std::uint64_t{1} << minted_bits}; }

// Blocks nest: a block is its owner's context, followed by the smaller blocks of its children. All members of a
// communicator create its children in one order, so their copies of its block stay equal. It travels as plain bytes.
class ContextBlock {
 public:
  // An empty block: what a Mint gives once it has run out, so that the failure reaches all who wait for a block.
  ContextBlock() = default;
  // The blocks of the predefined communicators, which every process knows.
  static ContextBlock of_world();
  static ContextBlock of_self();

  // Fails if the block is empty.
  Result<> check() const;
  Context own() const { return own_; }

  bool exhausted() const { return children_left_ == 0; }
  // Consecutive children are on consecutive lanes, whichever way they get their blocks. The block is not exhausted.
  ContextBlock take_child();
  int next_lane() const;
  // Counts a child that gets a block of its own. The block is exhausted.
  void skip_child() { ++next_child_; }
  // Takes further children from what mint_refill() has made for this block.
  void refill(const ContextBlock& fresh);

  // The collective plugins that its owner begins with.
  Edition edition = Edition::first;

 private:
  friend class Mint;

  ContextBlock(std::uint64_t own, std::uint32_t level);

  Context own_{};
  std::uint64_t next_child_ = 0;
  std::uint32_t children_left_ = 0;
  std::uint32_t level_ = 0;
};

// Makes blocks that no process of the job has used or ever will, unless this one tells it.
class Mint {
 public:
  Mint(Rank rank, int job_size);
  // For contexts that span jobs, which no rank can set apart. It begins at a place that `random` chooses out of 2^43.
  explicit Mint(std::uint64_t random);

  // Consecutive blocks are on consecutive lanes.
  ContextBlock mint();
  ContextBlock mint_on(int lane);
  // A block to refill `exhausted` with.
  ContextBlock mint_refill(const ContextBlock& exhausted);

 private:
  std::uint64_t first_;
  std::uint64_t capacity_;
  std::atomic<std::uint64_t> minted_ = 0;
  std::atomic<unsigned> next_lane_ = 1;
};

// This process's. The job has been joined.
Mint& own_mint();
// For a communicator whose members belong to several jobs, or else own_mint().
Mint& mint_for(bool spans_jobs);

}  // namespace weft
