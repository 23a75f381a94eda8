#include "kernel/recovery/consensus.hpp"

#include <algorithm>
#include <utility>

#include "kernel/communicator/plain_bytes.hpp"

namespace weft {

void Ballot::merge(const Ballot& other) {
  for (std::size_t side = 0; side < flags.size(); ++side) flags[side] &= other.flags[side];
  oldest_open = std::min(oldest_open, other.oldest_open);
  for (auto& [rank, acknowledged] : failed) {
    const auto theirs = other.failed.find(rank);
    acknowledged = acknowledged && theirs != other.failed.end() && theirs->second;
  }
  for (const auto& [rank, acknowledged] : other.failed) failed.try_emplace(rank, false);
}

// An acknowledged failure is the complement of its rank.
std::string Ballot::encode() const {
  std::string bytes = bytes_of(flags) + bytes_of(oldest_open) + bytes_of(contexts);
  for (const auto& [rank, acknowledged] : failed) bytes += bytes_of(acknowledged ? ~rank : rank);
  return bytes;
}

std::optional<Ballot> Ballot::decode(std::string_view bytes) {
  constexpr std::size_t head = sizeof flags + sizeof oldest_open + sizeof contexts;
  if (bytes.size() < head || (bytes.size() - head) % sizeof(std::int32_t) != 0) return std::nullopt;
  Ballot ballot{.flags = take<decltype(flags)>(bytes),
                .oldest_open = take<std::uint32_t>(bytes),
                .contexts = take<ContextBlock>(bytes)};
  while (!bytes.empty()) {
    const auto entry = take<std::int32_t>(bytes);
    ballot.failed[entry < 0 ? ~entry : entry] = entry < 0;
  }
  return ballot;
}

Consensus::Consensus(int rank, int size, Ballot own, Means means)
    : rank_(rank), size_(size), means_(std::move(means)), tally_(std::move(own)) {
  for (const auto& [failed, acknowledged] : tally_.failed) absent_.insert(failed);
}

void Consensus::hear(int from, Word word, const Ballot& ballot) {
  if (absent_.contains(from)) return;
  if (word == Word::decision) {
    if (!decision_) decision_ = ballot;
    return;
  }
  askers_.insert(from);
  if (word != Word::vote) return;
  voters_.insert(from);
  tally_.merge(ballot);
  for (const auto& [failed, acknowledged] : ballot.failed) note_failure(failed);
}

void Consensus::note_failure(int rank) {
  tally_.failed.try_emplace(rank, false);
  if (rank != rank_) absent_.insert(rank);
}

int Consensus::parent() const {
  for (int ancestor = rank_; ancestor > 0;) {
    ancestor = natural_parent_of(ancestor);
    if (!absent_.contains(ancestor)) return ancestor;
  }
  int lowest = 0;
  while (absent_.contains(lowest)) ++lowest;
  return lowest;
}

void Consensus::await_children_of(int rank) {
  const std::int64_t first = std::int64_t{rank} * width + 1;
  for (std::int64_t child = first; child < std::min<std::int64_t>(first + width, size_); ++child) {
    await(static_cast<int>(child));
  }
}

// An absent rank's children take its place. They may have decided, and then only a question makes them say so.
void Consensus::await(int rank) {
  if (rank == rank_ || absent_.contains(rank)) return await_children_of(rank);
  if (voters_.contains(rank)) return;
  awaited_.push_back(rank);
  if (natural_parent_of(rank) != rank_ && asked_.insert(rank).second) means_.tell(rank, Word::question, {});
}

void Consensus::go_up() {
  const int above = parent();
  awaited_.clear();
  await(above == rank_ ? 0 : rank_);
  if (!awaited_.empty()) return;
  if (above == rank_) return means_.complete(decision_.emplace(tally_));
  if (std::exchange(voted_to_, above) != above) means_.tell(above, Word::vote, tally_);
  awaited_.push_back(above);
}

void Consensus::advance() {
  if (!decision_) go_up();
  if (!decision_) return;
  for (const int asker : std::exchange(askers_, {})) {
    if (!absent_.contains(asker)) means_.tell(asker, Word::decision, *decision_);
  }
}

}  // namespace weft
