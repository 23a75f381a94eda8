#include "tools/mpiexec/generation.hpp"

#include <sys/mman.h>

#include "schemas/node_block.h"

namespace weft::launch {

Generation::Generation(EventLoop& loop, int size, const Weft__Agent__Join& first, Swapper::Events events)
    : first_rank_(first.rank),
      nodes_(size, first.split_host),
      transport_setting_(first.transport),
      roster_(size),
      swapper_(loop, roster_, addresses_, transport_setting_, std::move(events)) {}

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
  if (nodes_.several() && join.transport != transport_setting_) refuse("transport", join.transport, transport_setting_);
}

void Generation::admit(Line& line, const Weft__Agent__Join& join, Weft__Agent__Welcome& welcome) {
  check_settings(join);
  const int node = nodes_.node_of(join.rank);
  Segment& segment = segments_[node];
  const int count = nodes_.node_of(nodes_.size - 1) + 1;
  const weft_node_block block{0, nodes_.size, 0, count, nodes_.ranks_per_node, count};
  welcome.node_blocks = nodes_.several() ? 1 : 0;
  if (!segment.file) {
    segment.file.reset(memfd_create("weft-node", MFD_CLOEXEC));
    const ssize_t header = welcome.node_blocks * ssize_t{sizeof block};
    require(segment.file && write(segment.file.get(), &block, header) == header, "create shared memory");
  }

  welcome.job = id_;
  welcome.size = nodes_.size;
  if (nodes_.several()) welcome.secret = {secret_.size(), secret_.data()};
  require(line.send_with_file(welcome.base, segment.file.get()), "hand over the node's shared memory");
  if (++segment.joined == nodes_.count_beside(join.rank)) segments_.erase(node);
  roster_[join.rank].pid = line.peer();
}

bool Generation::handle(int rank, Line& line, ipc::Unpacked<Weft__Agent__Request> request) {
  if (!roster_[rank].line) {
    if (request->kind_case != WEFT__AGENT__REQUEST__KIND_ENROL || !nodes_.several()) return false;
    roster_.enrol(rank, line);
    swapper_.equip(rank);
    return true;
  }
  switch (request->kind_case) {
    case WEFT__AGENT__REQUEST__KIND_ADDRESS:
      addresses_.publish(request->address->epoch, rank, ipc::view_of(request->address->address));
      return true;
    case WEFT__AGENT__REQUEST__KIND_ASK_ADDRESS:
      if (request->ask_address->rank < 0 || request->ask_address->rank >= nodes_.size) return false;
      addresses_.ask(rank, request->ask_address->epoch, request->ask_address->rank);
      return true;
    case WEFT__AGENT__REQUEST__KIND_BREAKDOWN:
      swapper_.break_down(rank, request->breakdown->epoch, request->breakdown->cause);
      return true;
    case WEFT__AGENT__REQUEST__KIND_OUTCOME: roster_.hear(rank, std::move(request)); return true;
    default: return false;
  }
}

void Generation::remove(int rank) {
  // A rank that ends in any other phase has failed, and the job with it.
  const bool finalized = roster_[rank].phase == Member::Phase::finalized;
  roster_.remove(rank);
  if (finalized) addresses_.announce_departure(rank);
  ++ended_;
}

void Generation::swap(const std::shared_ptr<Line>& asker, const Weft__Agent__AskSwap& request) {
  constexpr double longest_wait = 1e9;  // keeps the deadline within the clock's range
  if (!nodes_.several()) {
    return asker->refuse("the job has one node, and so no transport. WEFT_SPLIT_HOST=1 makes each rank a node");
  }
  swapper_.swap(asker, request.request, Seconds(request.seconds > 0 ? std::min(request.seconds, longest_wait) : 0));
}

}  // namespace weft::launch
