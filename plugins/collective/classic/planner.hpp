// Planner answers one question. Its methods are the algorithms, and the choices between them.
#pragma once

#include <algorithm>

#include "plugins/collective/classic/draft.hpp"
#include "plugins/collective/classic/party.hpp"

namespace weft::classic {

// The crossover points. descriptor.txtpb describes each and holds its default.
struct Tuning {
  std::int64_t direct_ranks;
  std::int64_t crowded_direct_ranks;
  Bytes short_block;
  Bytes short_vector;
  Bytes segment;
};

class Planner {
 public:
  Planner(const weft_question& question, const weft_question_lists& lists, const Tuning& tuning);

  const Draft& plan();

 private:
  class Fold;

  // planner.cpp: what each collective is made of.
  void plan_one_group();
  void plan_two_groups();
  bool has(weft_question_flag flag) const { return (question_.flags & flag) != 0; }
  Blocks input_blocks(int count) const;
  Blocks output_blocks(int count) const;
  Blocks shares(Range whole) const;

  // broadcast.cpp
  void barrier();
  void barrier(const Party& party);
  void arrive(const Party& party);
  void broadcast(int root, Range data);
  void broadcast(const Party& party, int root, Range data);

  // gather.cpp. Only the root has `blocks`.
  void gather(int root, Range mine, const Blocks& blocks, bool even);
  void scatter(int root, Range mine, const Blocks& blocks, bool even);
  void receive_from_each(const Party& party, const Blocks& blocks);
  void send_to_each(const Party& party, const Blocks& blocks);
  void allgather(const Party& party, Range mine, const Blocks& blocks);
  void allgather_directly(const Party& party, Range mine, const Blocks& blocks);
  void allgather_by_ring(const Party& party, Range mine, const Blocks& blocks);
  void allgather_by_bruck(const Party& party, Range mine, const Blocks& blocks);
  void allgather_between_groups(const Blocks& blocks);

  // exchange.cpp
  void alltoall(const Blocks& from, const Blocks& to);
  void alltoall_pairwise(const Party& others, const Blocks& from, const Blocks& to);
  void alltoall_by_swaps(const Blocks& blocks);
  void alltoall_by_bruck(const Blocks& from, const Blocks& to);
  void exchange_with_neighbours();

  // reduce.cpp. `result` may be `mine`. Where a rank gets no result, it is room to work in.
  void reduce(int root, Range mine, Range result);
  void reduce(const Party& party, int root, Range mine, Range result);
  void allreduce(Range mine, Range result);
  void allreduce(const Party& party, Range mine, Range result);
  void reduce_scatter(Range mine, Range result);
  void scan(const Party& party, Range mine, Range result);
  void exscan(Range mine, Range result);
  bool reduces_by_tiers() const;

  // combine.cpp: ways to walk the one combining tree, and the ring, which leaves it.
  void absorb(int peer, bool peer_is_left, Range mine, Range result);
  void absorb_all(const Party& party, Range mine, Range result);
  void reduce_by_tree(const Party& party, int root, Range mine, Range result);
  void allreduce_by_doubling(const Party& party, Range mine, Range result);
  void reduce_by_halving(const Party& party, int root, Range mine, Range result);
  void reduce_scatter_directly(const Party& party, const Blocks& mine, Part part, Range result);
  void reduce_scatter_by_halving(Range mine, const Blocks& shares, Range result);
  void reduce_scatter_by_ring(const Party& party, const Blocks& mine, const Blocks& result);

  // Whether the party is so small that each member may talk to all the others.
  bool is_direct(const Party& party) const {
    return party.size <= (has(WEFT_CROWDED) ? tuning_.crowded_direct_ranks : tuning_.direct_ranks);
  }
  // Of a tree for short messages: a hop takes about as long as three sends, unless it waits for the scheduler.
  int radix() const { return has(WEFT_CROWDED) ? static_cast<int>(tuning_.crowded_direct_ranks) : 4; }

  // Visits `total` bytes in parts of about `segments` times the segment size, each with the same scratch.
  template <class Visit>
  void for_each_segment(Bytes total, int segments, Visit visit) {
    constexpr Bytes most_parts = 256;  // keeps the plan of a huge vector small
    const Bytes length = std::max(tuning_.segment * segments, element_);
    const Blocks parts({{}, total}, static_cast<int>(std::min((total + length - 1) / length, most_parts)), element_);
    for (int index = 0; index < parts.count(); ++index) {
      const Draft::Scope scope(draft_);
      visit(parts.part(index));
      draft_.throttle();
    }
  }

  const weft_question& question_;
  const weft_question_lists& lists_;
  const Tuning& tuning_;
  const Party group_;
  const Party remote_;
  const Range input_;  // the output, if the call is in place
  const Range output_;
  const Bytes element_;
  Draft draft_;
};

}  // namespace weft::classic
