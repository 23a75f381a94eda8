#include "tools/mpiexec/plan/node_layout.hpp"

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {
namespace {

NodeBlocks split_hosts(const NodeBlocks& blocks, int ranks_per_node) {
  if (ranks_per_node <= 0) return blocks;
  const Distribution hosts(blocks);
  std::vector<int> dealt(hosts.node_count());
  DistributionBuilder nodes;
  for (int rank = 0; rank < hosts.size(); ++rank) {
    const int host = hosts.node_of(rank);
    nodes.add(std::int64_t{dealt[host]++ / ranks_per_node} * hosts.node_count() + host);
  }
  return nodes.finish();
}

}  // namespace

NodeLayout::NodeLayout(const JobShape& shape, const Weft__Agent__Join& first)
    : shape_(shape),
      first_rank_(first.rank),
      split_host_(first.split_host),
      transport_(first.transport),
      hooks_(first.hooks),
      blocks_(split_hosts(shape.blocks, split_host_)) {}

void NodeLayout::check(const Weft__Agent__Join& join) const {
  const auto refuse = [&](const char* setting, const auto& own, const auto& common) {
    throw Failure{exit_status::failed,
                  fmt::format("needs all ranks to agree on {}, but it is \"{}\" on rank {} and \"{}\" on rank {}",
                              setting, own, join.rank, common, first_rank_)};
  };
  // Values that split no host all mean the same.
  const auto splits_nothing = [this](const NodeBlocks& blocks) {
    return Distribution(blocks).node_count() == std::ssize(shape_.hosts);
  };
  if (join.split_host != split_host_ &&
      !(splits_nothing(blocks_) && splits_nothing(split_hosts(shape_.blocks, join.split_host)))) {
    refuse("split_host", join.split_host, split_host_);
  }
  if (several() && join.transport != transport_) refuse("transport", join.transport, transport_);
  if (join.hooks != hooks_) refuse("hook", join.hooks, hooks_);
}

}  // namespace weft::launch
