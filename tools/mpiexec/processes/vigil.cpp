#include "tools/mpiexec/processes/vigil.hpp"

#include "tools/mpiexec/processes/process_tree.hpp"

namespace weft::launch {
namespace {

using namespace std::chrono_literals;

constexpr auto period = 25ms;
// A smaller process is gone within a period anyway. Its size is read only in one look out of so many.
constexpr std::int64_t least_large = 256 << 20;
constexpr std::size_t looks_per_weighing = 10;

}  // namespace

Vigil::Vigil(EventLoop& loop, std::span<RankState> ranks, std::function<void(RankState&)> died)
    : loop_(loop), ranks_(ranks), died_(std::move(died)), large_(ranks.size()) {
  loop_.after(period, [this] { look(); });
}

void Vigil::look() {
  ++looks_;
  for (std::size_t index = 0; index < ranks_.size(); ++index) {
    RankState& rank = ranks_[index];
    const bool is_due = large_[index] || (looks_ + index) % looks_per_weighing == 0;
    if (!is_due || !rank.has_member() || !rank.in_use || rank.member == 0) continue;
    const std::int64_t size = resident_bytes(rank.member);
    if (size > 0) large_[index] = size >= least_large;
    if (size == 0 && has_let_go_of_memory(rank.member)) died_(rank);
  }
  loop_.after(period, [this] { look(); });
}

}  // namespace weft::launch
