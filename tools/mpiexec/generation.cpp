#include "tools/mpiexec/generation.hpp"

#include <sys/mman.h>

namespace weft::launch {

Generation::Generation(int size, const Weft__Agent__Join& first)
    : first_rank_(first.rank), nodes_(size, first.split_host), transport_(first.transport) {}

void Generation::check_settings(const Weft__Agent__Join& join) const {
  const auto refuse = [&](const char* setting, const auto& own, const auto& common) {
    throw Failure{.message =
                      fmt::format("needs all ranks to agree on {}, but it is \"{}\" on rank {} and \"{}\" on rank {}",
                                  setting, own, join.rank, common, first_rank_)};
  };
  const NodeLayout own(nodes_.size, join.split_host);
  if (own.ranks_per_node != nodes_.ranks_per_node) {
    refuse("split_host", join.split_host, nodes_.several() ? nodes_.ranks_per_node : 0);
  }
  if (nodes_.several() && join.transport != transport_) refuse("transport", join.transport, transport_);
}

int Generation::segment_of(int rank) {
  ipc::Descriptor& file = segments_[nodes_.node_of(rank)].file;
  if (!file) file.reset(memfd_create("weft-node", MFD_CLOEXEC));
  require(bool(file), "create shared memory");
  return file.get();
}

void Generation::count_in(int rank) {
  ++joined_;
  if (++segments_.at(nodes_.node_of(rank)).joined == nodes_.count_beside(rank)) segments_.erase(nodes_.node_of(rank));
}

}  // namespace weft::launch
