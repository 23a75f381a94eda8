#include "kernel/group/node_map.hpp"

#include <algorithm>
#include <span>

#include "kernel/control/job.hpp"

namespace weft {
namespace {

bool all_belong_to(JobId job, const Members& members) {
  for (int index = 0; index < members.run_count(); ++index) {
    if (members.run(index).job != job) return false;
  }
  return true;
}

// Gives the rank in the group of a member on this node, if the run has one.
std::optional<int> distribute(const Run& run, const Job& job, DistributionBuilder& builder) {
  const int here = job.node_of(job.self.rank);
  std::optional<int> neighbour;
  for (int index = 0; index < run.size;) {
    const int rank = number(run[index].rank);
    const auto [first, last] = job.distribution.turn_of(rank);
    const int count = std::min(run.size - index, ((run.stride > 0 ? last : first) - rank) / run.stride + 1);
    const int node = job.distribution.node_of(rank);
    builder.add(node, count);
    if (node == here) neighbour = run.place + index;
    index += count;
  }
  return neighbour;
}

}  // namespace

NodeMap::NodeMap(const Members& members, const Job& job) {
  std::optional<int> neighbour;
  if (members == Members({job.self.job, Rank{0}}, 1, job.size)) {
    distribution = job.distribution;
    neighbour = number(job.self.rank);
  } else {
    DistributionBuilder builder;
    // Processes of different jobs share no memory, and do not know how the others' jobs are placed.
    one_job = all_belong_to(job.self.job, members);
    if (!one_job) builder.deal(0, members.size(), 1, members.size());
    for (int index = 0; index < members.run_count(); ++index) {
      const Run& run = members.run(index);
      if (const auto found = one_job ? distribute(run, job, builder) : run.place_of(job.self)) neighbour = found;
    }
    blocks_ = builder.finish();
    distribution = Distribution(blocks_);
  }
  if (!neighbour) return;
  own_node = distribution.node_of(*neighbour);
  neighbours = distribution.ranks_on(own_node);
}

bool NodeMap::is_like(const NodeMap& other) const {
  return own_node == other.own_node && one_job == other.one_job &&
         std::ranges::equal(std::as_bytes(distribution.blocks()), std::as_bytes(other.distribution.blocks()));
}

const std::vector<std::int32_t>& NodeMap::listed() const {
  std::call_once(listing_, [this] {
    listed_.resize(distribution.size());
    for (int rank = 0; rank < distribution.size(); ++rank) listed_[rank] = distribution.node_of(rank);
  });
  return listed_;
}

}  // namespace weft
