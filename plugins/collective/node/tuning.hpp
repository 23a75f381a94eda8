// Tuning is the crossover points of one crew. The founder's hold for all, so ranks cannot disagree on them.
#pragma once

#include <algorithm>

#include "plugins/collective/node/arena.hpp"

namespace weft::node {

struct Tuning {
  // A rank that reads as well as writes stays this many rounds ahead of its reading. Two keep the data in the nearest
  // caches; but where ranks take turns on a core, each turn should do all that it can.
  std::int64_t window(const Arena& arena) const { return crowded ? arena.buffer_count() - 1 : 2; }

  // Where ranks take turns on a core, a turn ends when a writer has run out of heads. But a rank maps the heads of all
  // the others, so more than a few ranks would pay more for those pages than they gain.
  int head_count(const Arena& arena) const { return crowded && arena.ranks() <= 16 ? most_heads : fewest_heads; }

  // The piece for data that flows one way, which is read while the next is written.
  Bytes piece_one_way(const Arena& arena, Bytes length) const {
    // Each piece costs its reader a few misses in a row.
    constexpr Bytes shortest = 16 << 10;
    constexpr int stages = 4;
    if (crowded) return arena.buffer_size();
    return std::min(std::max(length / stages / page * page, shortest), arena.buffer_size());
  }

  Bytes room;
  std::int64_t flat_ranks;
  Bytes flat_bytes;
  Bytes tree_bytes;
  Bytes mapped_loan_bytes;
  Bytes private_loan_bytes;
  Bytes uncached_bytes;
  bool crowded;
};

}  // namespace weft::node
