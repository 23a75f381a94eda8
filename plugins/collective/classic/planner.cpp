#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

Planner::Planner(const weft_question& question, const weft_question_lists& lists, const Tuning& tuning)
    : question_(question),
      lists_(lists),
      tuning_(tuning),
      nodes_({lists.node_blocks, static_cast<std::size_t>(lists.node_block_count)}),
      group_{question.size, question.rank, lists.node_block_count > 0},
      remote_{question.remote_size, -1, true, [first = question.size](int member) { return first + member; }},
      tiered_(group_.spans_nodes && nodes_.node_count() < question.size),
      input_(has(WEFT_IN_PLACE) ? Range{{WEFT_OUTPUT, 0}, question.output_bytes}
                                : Range{{WEFT_INPUT, 0}, question.input_bytes}),
      output_{{WEFT_OUTPUT, 0}, question.output_bytes},
      element_(std::max<Bytes>(question.element_bytes, 1)) {}

const Draft& Planner::plan() {
  if (remote_.size == 0) {
    plan_one_group();
  } else {
    plan_two_groups();
  }
  draft_.finish();
  return draft_;
}

Blocks Planner::input_blocks(int count) const {
  if (question_.input_blocks == 0) return {{{WEFT_INPUT, 0}, question_.input_bytes}, count};
  return Blocks::listed(WEFT_INPUT_BLOCK, count, lists_.input_sizes, question_.input_bytes);
}

Blocks Planner::output_blocks(int count) const {
  if (question_.output_blocks == 0) return {output_, count};
  return Blocks::listed(WEFT_OUTPUT_BLOCK, count, lists_.output_sizes, question_.output_bytes);
}

Blocks Planner::shares(Range whole) const {
  if (lists_.shares == nullptr) return {whole, group_.size};
  return Blocks::sized(whole.place, group_.size, [&](int rank) { return lists_.shares[rank]; });
}

// No step touches them, so they take no room.
Blocks Planner::stand_ins(Bytes each) const { return {draft_.spare(each * group_.size), group_.size}; }

void Planner::plan_one_group() {
  const int me = group_.me;
  const int root = question_.root;
  const bool in_place = has(WEFT_IN_PLACE);
  const Blocks from = input_blocks(group_.size);
  const Blocks to = output_blocks(group_.size);
  switch (question_.collective) {
    case WEFT_BARRIER: return barrier();
    case WEFT_BROADCAST: return broadcast(root, me == root ? input_ : output_);
    case WEFT_GATHER: return gather(root, in_place ? to[me] : input_, me == root ? to : stand_ins(input_.length));
    case WEFT_GATHERV: return gather_directly(group_, root, in_place ? to[me] : input_, to);
    case WEFT_SCATTER:
      return scatter(root, in_place ? from[me] : output_, me == root ? from : stand_ins(output_.length));
    case WEFT_SCATTERV: return scatter_directly(group_, root, in_place ? from[me] : output_, from);
    case WEFT_ALLGATHER:
    case WEFT_ALLGATHERV: return allgather(in_place ? to[me] : input_, to);
    case WEFT_ALLTOALL:
    case WEFT_ALLTOALLV: return alltoall(in_place ? to : from, to);
    case WEFT_REDUCE: return reduce(root, input_, output_);
    case WEFT_ALLREDUCE: return allreduce(input_, output_);
    case WEFT_REDUCE_SCATTER_BLOCK:
    case WEFT_REDUCE_SCATTER: return reduce_scatter(shares(input_), output_);
    case WEFT_SCAN: return scan(group_, input_, output_, false);
    case WEFT_EXSCAN: return scan(group_, input_, output_, true);
    default: return exchange_with_neighbours();
  }
}

// Where data is combined or copied to all, only the first rank of each group talks to the other group.
void Planner::plan_two_groups() {
  const int root = question_.root;
  const bool is_root = root == group_.me;
  const bool leads = group_.me == 0;
  const int other_leader = remote_.peer(0);
  const auto reduce_and_send = [&](int peer) {
    const Range sum = draft_.scratch(leads ? input_.length : 0);
    reduce(0, input_, sum);
    if (leads) draft_.send(peer, sum);
  };
  const auto receive_and_broadcast = [&](int peer) {
    if (leads) draft_.receive(peer, output_);
    broadcast(0, output_);
  };

  switch (question_.collective) {
    case WEFT_BARRIER:
      arrive(group_);
      if (leads) draft_.send(other_leader);
      return receive_and_broadcast(other_leader);
    case WEFT_BROADCAST: return is_root ? draft_.send(other_leader, input_) : receive_and_broadcast(root);
    case WEFT_GATHER:
    case WEFT_GATHERV:
      return is_root ? receive_from_each(remote_, output_blocks(remote_.size)) : draft_.send(root, input_);
    case WEFT_SCATTER:
    case WEFT_SCATTERV:
      return is_root ? send_to_each(remote_, input_blocks(remote_.size)) : draft_.receive(root, output_);
    case WEFT_ALLGATHER:
    case WEFT_ALLGATHERV: return allgather_between_groups(output_blocks(remote_.size));
    case WEFT_ALLTOALL:
    case WEFT_ALLTOALLV:
      return alltoall_pairwise(group_, remote_, input_blocks(remote_.size), output_blocks(remote_.size));
    case WEFT_REDUCE: return is_root ? draft_.receive(other_leader, output_) : reduce_and_send(root);
    case WEFT_ALLREDUCE: reduce_and_send(other_leader); return receive_and_broadcast(other_leader);
    default: {
      reduce_and_send(other_leader);
      const Range theirs = leads ? draft_.scratch(input_.length) : draft_.spare(input_.length);
      if (leads) draft_.receive(other_leader, theirs);
      return scatter(0, output_, shares(theirs));
    }
  }
}

}  // namespace weft::classic
