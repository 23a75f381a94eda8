#include "kernel/communicator/context_block.hpp"

#include <array>
#include <bit>

#include "kernel/control/job.hpp"
#include "kernel/messaging/envelope.hpp"

namespace weft {
namespace {

// How many children a block of each level has. Programs make many communicators from the world and few from each of
// those, so three generations need no message, and a refill's broadcast is shared by 512 children.
constexpr std::array<std::uint32_t, 4> children_at{0, lane_count, 2 * lane_count, 64 * lane_count};
constexpr std::uint32_t top_level = children_at.size() - 1;

// Always one more than a multiple of lane_count, which puts neighbouring blocks on neighbouring lanes.
constexpr std::array<std::uint64_t, children_at.size()> length_at = [] {
  std::array<std::uint64_t, children_at.size()> lengths{1};
  for (std::size_t level = 1; level < lengths.size(); ++level) {
    lengths[level] = 1 + children_at[level] * lengths[level - 1];
  }
  return lengths;
}();

// Room for a top block on any lane. Each process of a million-rank job can mint 29 million of these.
constexpr std::uint64_t plot = length_at[top_level] - 1 + lane_count;
// For notes_context, MPI_COMM_WORLD and MPI_COMM_SELF.
constexpr std::uint64_t reserved_plots = 3;

constexpr std::uint64_t spanning_bit = std::uint64_t{1} << (minted_bits + 1);

}  // namespace

ContextBlock::ContextBlock(std::uint64_t own, std::uint32_t level)
    : own_{own}, next_child_(own + 1), children_left_(children_at[level]), level_(level) {}

ContextBlock ContextBlock::of_world() { return {plot, top_level}; }

// All processes can have the same, for a communicator made from it has no other member.
ContextBlock ContextBlock::of_self() { return {2 * plot, top_level}; }

Result<> ContextBlock::check() const {
  if (own_ != Context{}) return {};
  return fail(MPI_ERR_OTHER, "a process of this job has created so many communicators that it has no contexts left");
}

ContextBlock ContextBlock::take_child() {
  const ContextBlock child(next_child_, level_ - 1);
  next_child_ += length_at[child.level_];
  --children_left_;
  return child;
}

int ContextBlock::next_lane() const { return lane_of(Context{next_child_}); }

void ContextBlock::refill(const ContextBlock& fresh) {
  const Context own = own_;
  *this = fresh;
  own_ = own;
}

Mint::Mint(Rank rank, int job_size) {
  const int own_bits = minted_bits - static_cast<int>(std::bit_width(static_cast<unsigned>(job_size - 1)));
  first_ = (static_cast<std::uint64_t>(number(rank)) << own_bits) + reserved_plots * plot;
  capacity_ = (std::uint64_t{1} << own_bits) / plot - reserved_plots;
}

Mint::Mint(std::uint64_t random) : capacity_((std::uint64_t{1} << minted_bits) / plot / 2) {
  first_ = spanning_bit + random % capacity_ * plot;
}

// Every rank of the job has prepared an edition before any makes it the present one.
ContextBlock Mint::mint() {
  ContextBlock block = mint_on(static_cast<int>(next_lane_++ % lane_count));
  block.edition = Selection::present();
  return block;
}

ContextBlock Mint::mint_on(int lane) {
  const std::uint64_t index = minted_++;
  if (index >= capacity_) return {};
  return {first_ + index * plot + lane, top_level};
}

ContextBlock Mint::mint_refill(const ContextBlock& exhausted) {
  return mint_on((exhausted.next_lane() + lane_count - 1) % lane_count);
}

Mint& own_mint() {
  static Mint mint(joined_job()->self.rank, joined_job()->size);
  return mint;
}

// A job's id is random, and the odd multiplier spreads its ranks.
Mint& mint_for(bool spans_jobs) {
  if (!spans_jobs) return own_mint();
  const ProcessName self = joined_job()->self;
  static Mint mint(static_cast<std::uint64_t>(self.job) + number(self.rank) * std::uint64_t{0x9e3779b97f4a7c15});
  return mint;
}

}  // namespace weft
