#include "kernel/messaging/node.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "ipc/round_up.hpp"

// ThreadSanitizer's, if the program has that. It cannot see an order that another process gives.
extern "C" [[gnu::weak]] void AnnotateBenignRaceSized(  // NOLINT(readability-identifier-naming)
    const char* file, int line, const volatile void* start, std::size_t size, const char* reason);

namespace weft {
namespace {

// Bounds a node's rings to about a gibibyte, if every one of them were filled.
constexpr int rings_on_node = 4096;
constexpr int fewest_rings = 8;
// Few ranks can afford rings that outgrow the reader's own cache, whose lines the writer then need not take from it.
constexpr int most_roomy_ranks = 16;
constexpr int roomy_rings = 24;
// There is a relay for each pair of ranks, which only pays where both have a core.
constexpr int most_relayed_ranks = 512;
constexpr std::int64_t page = 4096;

// Places arrays one after the other, each on pages of its own.
class Layout {
 public:
  explicit Layout(std::byte* base) : base_(reinterpret_cast<std::uintptr_t>(base)) {}

  template <class T>
  void place(T*& array, std::int64_t count) {
    array = reinterpret_cast<T*>(base_ + size_);
    size_ += round_up(count * Bytes{sizeof(T)}, page);
  }
  Bytes size() const { return size_; }

 private:
  std::uintptr_t base_;
  Bytes size_ = 0;
};

}  // namespace

Result<> Node::open(const Job& job) {
  WEFT_TRY(map(job));
  job_id_ = job.self.job;
  first_ = number(job.local_ranks.front());
  scattered_ = number(job.local_ranks.back()) - first_ >= size();
  self_ = local_rank(job.self);
  if (!knocker_.open(knocker_name(job.self))) {
    return fail(MPI_ERR_OTHER, "cannot open a local socket: {}", std::strerror(errno));
  }
  own().passport = ipc::issue_passport(job.agent);
  return {};
}

Result<> Node::map(const Job& job) {
  job_ = &job;
  const bool roomy = size() <= most_roomy_ranks;
  ring_capacity_ = roomy ? ipc::Ring::most_capacity : ipc::Ring::least_capacity;
  ring_count_ = roomy ? roomy_rings : std::clamp(rings_on_node / size(), fewest_rings, Presence::most_rings);
  const auto lay_out = [this](std::byte* base) {
    const std::int64_t ranks = size();
    Layout layout(base);
    std::byte* header = nullptr;
    layout.place(header, job_->node_header);
    layout.place(presences_, ranks);
    layout.place(claims_, ranks * lane_count * claim_count);
    layout.place(relays_, ranks <= most_relayed_ranks ? ranks * ranks * lane_count : 0);
    layout.place(inboxes_, ranks * lane_count);
    layout.place(rings_, ranks * ring_count_ * ring_size());
    layout.place(trays_, ranks * ipc::Rack::places * tray_size());
    return layout.size();
  };
  const Bytes bytes = lay_out(nullptr);
  if (!segment_.map(job.node_segment, bytes)) {
    return fail(MPI_ERR_NO_MEM, "cannot map {} MiB of sparse shared memory for {} ranks: {}. Check ulimit -v and -f",
                bytes >> 20, size(), std::strerror(errno));
  }
  lay_out(segment_.base());
  if (AnnotateBenignRaceSized != nullptr) {
    AnnotateBenignRaceSized(__FILE__, __LINE__, rings_, segment_.base() + bytes - rings_,
                            "a ring or a tray passes from lane to lane by way of the peer's process");
  }
  return {};
}

ipc::Relay Node::relay(LocalRank peer, int lane) const {
  if (peer == self_ || size() > most_relayed_ranks) return {};
  const auto [low, high] = std::minmax(self_, peer);
  ipc::Relay relay(relays_[(lane * size() + index(low)) * size() + index(high)], self_ == low);
  relay.trays = {rack(self_), rack(peer), self_ == low, tray_size()};
  return relay;
}

ipc::Rack Node::rack(LocalRank rank) const {
  return {trays_ + index(rank) * ipc::Rack::places * tray_size(), &presence(rank).trays_taken};
}

std::string Node::knocker_name(ProcessName process) {
  return fmt::format("weft/{:016x}/{}", static_cast<std::uint64_t>(process.job), number(process.rank));
}

}  // namespace weft
