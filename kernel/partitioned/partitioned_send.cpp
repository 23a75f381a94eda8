#include "kernel/partitioned/partitioned_send.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "ipc/clock.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

// A message of this size costs little beyond its copy, so nothing is gained by waiting for more.
constexpr Bytes most_held = 64 << 10;

// A burst is cut about every 4 µs, which bounds the delay of its first partition. That needs no exact clock, and the
// processor's counter, which runs at 2 to 4 GHz, is quicker to read.
#if defined(__x86_64__)
constexpr std::uint64_t longest_burst = 12'000;
std::uint64_t ticks() { return __builtin_ia32_rdtsc(); }
#else
constexpr std::uint64_t longest_burst = 4 * ipc::microsecond;
std::uint64_t ticks() { return ipc::now(); }
#endif

}  // namespace

PartitionedSend::PartitionedSend(const Endpoint& endpoint, Partitions partitions, Rank to, Tag stream)
    : endpoint_(endpoint), partitions_(std::move(partitions)), whole_(partitions_.whole()), to_(to), stream_(stream) {}

Result<> PartitionedSend::start(Lane& /*lane*/) {
  marked_.assign(partitions_.count(), 0);
  unmarked_ = partitions_.count();
  closed_ = to_ == no_process;
  error_ = endpoint_.trouble.revoked ? MPIX_ERR_REVOKED : MPI_SUCCESS;
  if (unmarked_ > 1) flushed_at_ = ticks();
  return {};
}

Progress PartitionedSend::advance(Lane& lane, Driver /*driver*/) {
  const bool due = !closed_ && (!held_.empty() || unmarked_ == 0);
  if (due) flush(lane);
  while (!departures_.empty() && reap(lane, departures_.front().send, error_)) departures_.pop_front();
  if (closed_ && departures_.empty()) return Progress::done;
  return due ? Progress::some : Progress::none;
}

Result<> PartitionedSend::finish(Status& /*status*/) {
  return error_ != MPI_SUCCESS ? endpoint_.trouble.explain() : Result<>();
}

Result<> PartitionedSend::mark(int partition) {
  WEFT_TRY(partitions_.check(partition));
  if (marked_[partition] != 0) return fail(MPI_ERR_ARG, "partition {} has already been marked ready", partition);
  note_marked(partition);
  if (unwatched_ > 0) --unwatched_;
  const Bytes length = partitions_.size_each();
  if (closed_ || length == 0) return {};
  if (held_.empty() || !lengthen(held_.back(), partition)) held_.push_back({partition * length, length});
  return {};
}

// The clock costs more than a tiny partition, so it is read ever more seldom while they gather.
bool PartitionedSend::burst_is_over() {
  if (unmarked_ == 0) return true;
  if (held_.empty() || unwatched_ > 0) return false;
  const Count room = most_held / partitions_.size_each() - held_count_;
  if (room <= 0 || ticks() - flushed_at_ > longest_burst) return true;
  unwatched_ = std::min({7 * held_count_, room - 1, Count{unmarked_} - 1});
  return false;
}

void PartitionedSend::release(Lane& lane, Request& request) {
  if (closed_) return;
  if (burst_is_over()) {
    lane.parent = &request;
    flush(lane);
    lane.parent = nullptr;
  }
  // What is held leaves with the next progress, which is the service thread's if the program makes none.
  if (request.stage == Request::Stage::waiting) lane.schedule(request);
  lane.announce();
}

void PartitionedSend::flush(Lane& lane) {
  const bool holds_all = held_count_ == partitions_.count() && whole_.size() > 0;
  if (opens_whole_) send(lane, holds_all ? whole_ : Buffer(), Strand::stretches);
  if (!opens_whole_ || !holds_all) {
    send_bundles(lane, unmarked_ > 0 ? Sequel::more_bundles
                       : holds_all   ? Sequel::next_start_whole
                                     : Sequel::next_start);
  }
  opens_whole_ = holds_all;
  held_.clear();
  held_count_ = unwatched_ = 0;
  closed_ = unmarked_ == 0;
  if (!closed_) flushed_at_ = ticks();
}

void PartitionedSend::send_bundles(Lane& lane, Sequel last) {
  // A bundle leaves ahead of its long stretches, so that they find their receives posted.
  auto next = held_.begin();
  do {
    if (!bundle_) bundle_ = std::make_unique_for_overwrite<std::byte[]>(longest_bundle);
    const auto first = next;
    Bytes size = bundle_head;
    for (; next != held_.end() && size + next->room() <= longest_bundle; size += next++->room()) {
      std::memcpy(&bundle_[size], &*next, sizeof(Stretch));
      if (next->bundled()) whole_.pack(next->offset, &bundle_[size + sizeof(Stretch)], next->length);
    }
    bundle_[0] = static_cast<std::byte>(next == held_.end() ? last : Sequel::more_bundles);
    send(lane, {bundle_.get(), size}, Strand::bundles);
    for (const Stretch& stretch : std::span(first, next)) {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): partitions consist of whole elements
      if (!stretch.bundled()) send(lane, *partitions_.slice(stretch.offset, stretch.length), Strand::stretches);
    }
  } while (next != held_.end());
}

void PartitionedSend::send(Lane& lane, const Buffer& from, Strand strand) {
  const Envelope envelope = strand_envelope(endpoint_, strand, endpoint_.rank(), stream_);
  if (Request* const send = lane.send(from, endpoint_.peers().member(to_), envelope)) {
    departures_.push_back({send, strand == Strand::bundles ? std::move(bundle_) : nullptr});
  }
}

}  // namespace weft
