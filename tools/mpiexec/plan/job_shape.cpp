#include "tools/mpiexec/plan/job_shape.hpp"

#include <algorithm>
#include <cstring>

namespace weft::launch {

JobShape JobShape::from(const Weft__Tree__Start& start) {
  JobShape shape{.blocks = NodeBlocks(start.blocks.len / sizeof(weft_node_block)),
                 .hosts = {start.hosts, start.hosts + start.n_hosts},
                 .application_ends = {start.application_ends, start.application_ends + start.n_application_ends},
                 .universe_size = start.universe_size,
                 .spare_hosts = std::string(ipc::view_of(start.spare_hosts)),
                 .key = {}};
  std::memcpy(shape.blocks.data(), start.blocks.data, std::span(shape.blocks).size_bytes());
  std::copy_n(start.key.data, std::min(start.key.len, shape.key.size()), shape.key.begin());
  return shape;
}

void JobShape::broadcast(Tree& tree) const {
  Weft__Tree__Start start = WEFT__TREE__START__INIT;
  start.key = ipc::bytes_field(view_of(key));
  start.blocks = ipc::bytes_field({reinterpret_cast<const char*>(blocks.data()), std::span(blocks).size_bytes()});
  start.hosts = const_cast<int*>(hosts.data());
  start.n_hosts = hosts.size();
  start.application_ends = const_cast<int*>(application_ends.data());
  start.n_application_ends = application_ends.size();
  start.universe_size = universe_size;
  start.spare_hosts = ipc::bytes_field(spare_hosts);
  tree.broadcast(start.base);
}

std::vector<int> JobShape::ranks_on(int host) const {
  return Distribution(blocks).ranks_on(std::ranges::find(hosts, host) - hosts.begin());
}

int JobShape::application_of(int rank) const {
  return std::ranges::upper_bound(application_ends, rank) - application_ends.begin();
}

}  // namespace weft::launch
