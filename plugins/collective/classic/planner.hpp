// Planner answers one question. Its methods are the algorithms, and the choices between them. One that takes a party
// treats all its members alike. Its namesake that takes none is for the whole group, and composes it by nodes.
#pragma once

#include <algorithm>

#include "plugins/collective/classic/draft.hpp"
#include "plugins/collective/classic/party.hpp"
#include "plugins/collective/classic/tiers.hpp"

namespace weft::classic {

// The crossover points. descriptor.txtpb describes each and holds its default.
struct Limits {
  std::int64_t direct_ranks;
  std::int64_t radix;
  Bytes short_block;
  Bytes short_vector;
  Bytes crowded_vector;
  Bytes segment;
};

struct Tuning {
  Limits node;
  Limits network;
  std::int64_t crowded_direct_ranks;
};

class Planner {
 public:
  Planner(const weft_question& question, const weft_question_lists& lists, const Tuning& tuning);

  const Draft& plan();

 private:
  class Fold;

  static constexpr Bytes most_segments = 256;  // keeps the plan of a huge vector small

  // planner.cpp: what each collective is made of.
  void plan_one_group();
  void plan_two_groups();
  bool has(weft_question_flag flag) const { return (question_.flags & flag) != 0; }
  Blocks input_blocks(int count) const;
  Blocks output_blocks(int count) const;
  Blocks shares(Range whole) const;
  Blocks stand_ins(Bytes each) const;

  // broadcast.cpp
  void barrier();
  void barrier(const Party& party);
  void arrive(const Party& party);
  void broadcast(int root, Range data);
  void broadcast(const Party& party, int root, Range data);
  Tree broadcast_tree(const Party& party, int root, Bytes length) const;
  Bytes broadcast_segment(const Party& party, Bytes length) const;
  void pass_down(const Tree& tree, Range data);

  // gather.cpp. Only the root has `blocks`, but for all except the direct forms every rank knows their sizes.
  void gather(int root, Range mine, const Blocks& blocks);
  void gather(const Party& party, int root, Range mine, const Blocks& blocks);
  void gather_directly(const Party& party, int root, Range mine, const Blocks& blocks);
  void scatter(int root, Range mine, const Blocks& blocks);
  void scatter(const Party& party, int root, Range mine, const Blocks& blocks);
  void scatter_directly(const Party& party, int root, Range mine, const Blocks& blocks);
  void receive_from_each(const Party& party, const Blocks& blocks);
  void send_to_each(const Party& party, const Blocks& blocks);
  bool forwards(const Blocks& blocks) const;
  Blocks blocks_of_node(const Tiers& tiers, const Blocks& blocks);

  // allgather.cpp
  void allgather(Range mine, const Blocks& blocks);
  void allgather(const Party& party, Range mine, const Blocks& blocks);
  void allgather_by_rails(Range mine, const Blocks& blocks);
  void allgather_directly(const Party& party, Range mine, const Blocks& blocks);
  void allgather_by_ring(const Party& party, Range mine, const Blocks& blocks);
  void allgather_by_doubling(const Party& party, Range mine, const Blocks& blocks);
  void allgather_by_bruck(const Party& party, Range mine, const Blocks& blocks);
  void allgather_between_groups(const Blocks& blocks);
  Blocks packed(const Blocks& blocks);
  void copy_each(const Blocks& to, const Blocks& from);

  // exchange.cpp
  void alltoall(const Blocks& from, const Blocks& to);
  void alltoall_pairwise(const Party& own, const Party& others, const Blocks& from, const Blocks& to);
  void alltoall_by_leaders(const Distribution& nodes, const Blocks& from, const Blocks& to);
  void alltoall_by_swaps(const Blocks& blocks);
  void alltoall_by_bruck(const Blocks& from, const Blocks& to);
  void exchange_with_neighbours();

  // reduce.cpp. `result` may be `mine`, and means nothing where a rank gets none.
  void reduce(int root, Range mine, Range result);
  void reduce(const Party& party, int root, Range mine, Range result);
  void reduce_in_blocks(const Party& party, int root, Range mine, Range result);
  void allreduce(Range mine, Range result);
  void allreduce(const Party& party, Range mine, Range result);
  void allreduce_by_rails(const Tiers& tiers, Range mine, Range result);
  bool reduces_by_tiers() const;
  bool halves_badly(const Party& party, Bytes length) const;
  bool reduces_directly(const Party& party, Bytes length) const;
  bool reduces_by_ring(const Party& party, Bytes length) const;

  // reduce_scatter.cpp. `result` may be this rank's own block of `mine`, or else is apart from all of them.
  void reduce_scatter(const Blocks& mine, Range output);
  void reduce_scatter(const Party& party, const Blocks& mine, Range result);
  void reduce_scatter_by_tiers(const Blocks& mine, Range result);
  template <class Visit>
  void for_each_slice(const Party& party, const Blocks& mine, Range result, Visit visit);

  // scan.cpp. A result that is empty is not wanted.
  void scan(const Party& party, Range mine, Range result, bool exclusive);
  void scan_in_order(const Party& party, Range mine, Range exclusive, Range inclusive);
  Range combine_earlier(const Party& party, bool direct, Range room);

  // combine.cpp: ways to walk the one combining tree, and two that leave it. `result` is also room to work in.
  void absorb(int peer, bool peer_is_left, Range mine, Range result);
  void absorb_all(const Party& party, Range mine, Range result);
  void reduce_by_tree(const Party& party, int root, Range mine, Range result);
  void allreduce_by_doubling(const Party& party, Range mine, Range result);
  void reduce_by_halving(const Party& party, int root, Range mine, Range result);
  void reduce_scatter_directly(const Party& party, const Blocks& mine, Part part, Range result);
  void reduce_scatter_by_halving(const Party& party, const Blocks& mine, Range result);
  void reduce_by_wide_tree(const Party& party, int root, Range mine, Range result);
  void reduce_scatter_by_ring(const Party& party, const Blocks& mine, Part part, Range result);

  const Limits& limits(const Party& party) const { return party.spans_nodes ? tuning_.network : tuning_.node; }
  // Whether the party is so small that each member may talk to all the others.
  bool is_direct(const Party& party) const {
    return party.size <= (has(WEFT_CROWDED) ? tuning_.crowded_direct_ranks : limits(party).direct_ranks);
  }
  // Of a tree for short messages. Where each hop waits for the scheduler, it has as few levels as can be.
  int radix(const Party& party) const {
    return static_cast<int>(has(WEFT_CROWDED) ? tuning_.crowded_direct_ranks : limits(party).radix);
  }
  // A message through a network costs its sender more than a turn of the scheduler, so there all cores should share
  // the sending.
  bool shares_sending(const Party& party) const { return has(WEFT_CROWDED) && party.spans_nodes; }
  // The cores' work is then what counts, and rounds that double or halve take fewer messages than a direct exchange.
  bool saves_messages(const Party& party) const { return shares_sending(party) && party.size > 3; }
  int outward_radix(const Party& party) const { return shares_sending(party) ? 2 : radix(party); }
  // Without idle cores it is the messages of all ranks that count, and they are fewest if all pass through one.
  bool uses_hub(const Party& party, Bytes length) const {
    return has(WEFT_CROWDED) && party.size > 2 && length <= limits(party).crowded_vector;
  }
  bool takes_any_order() const { return has(WEFT_EXACT) && has(WEFT_COMMUTATIVE); }
  // What recursive halving takes at a time. It moves half of that in its first round, and a quarter in the next.
  Bytes halving_length(const Party& party) const { return 4 * limits(party).segment; }
  // What each member sends to each other at a time. Between nodes each such round waits for acknowledgements, so two or
  // three members make theirs as long as those of more.
  Bytes exchange_segment(const Party& party) const {
    return std::max(limits(party).segment, party.spans_nodes ? halving_length(party) / (party.size - 1) : 0);
  }

  // Visits `total` bytes in parts of about `length`. They take turns with two sets of scratch, so that one part can
  // arrive while the one before is worked on.
  template <class Visit>
  void for_each_segment(Bytes total, Bytes length, Visit visit) {
    length = std::max(length, element_);
    const Blocks parts({{}, total}, static_cast<int>(std::min((total + length - 1) / length, most_segments)), element_);
    Bytes first_set = 0;
    for (int index = 0; index < parts.count(); ++index) {
      const Draft::Scope scope(draft_);
      if (index % 2 == 1) draft_.scratch(first_set);
      visit(parts.part(index));
      if (index % 2 == 0) first_set = scope.used();
      draft_.throttle();
    }
  }

  const weft_question& question_;
  const weft_question_lists& lists_;
  const Tuning& tuning_;
  const Distribution nodes_;  // only if the group spans nodes
  const Party group_;
  const Party remote_;
  const bool tiered_;  // there are several nodes, and some have several ranks
  const Range input_;  // the output, if the call is in place
  const Range output_;
  const Bytes element_;
  Draft draft_;
};

}  // namespace weft::classic
