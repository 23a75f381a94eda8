#include "kernel/partitioned/partitioned_send.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

// A message of this size costs little beyond its copy, so nothing is gained by waiting for more.
constexpr Bytes most_held = 64 << 10;
// A burst is cut about this often, which bounds the delay of its first partition.
constexpr ipc::Nanoseconds longest_burst = 4 * ipc::microsecond;

}  // namespace

PartitionedSend::PartitionedSend(const Endpoint& endpoint, Partitions partitions, Rank to, Tag stream)
    : endpoint_(endpoint), partitions_(std::move(partitions)), whole_(partitions_.whole()), to_(to), stream_(stream) {}

Result<> PartitionedSend::start(Lane& /*lane*/) {
  marked_.assign(partitions_.count(), false);
  unmarked_ = partitions_.count();
  closed_ = to_ == no_process;
  if (unmarked_ > 1) flushed_at_ = ipc::now();
  return {};
}

Progress PartitionedSend::advance(Lane& lane, Driver /*driver*/) {
  const bool due = !closed_ && (!held_.empty() || unmarked_ == 0);
  if (due) flush(lane);
  while (!departures_.empty() && reap(lane, departures_.front().send)) departures_.pop_front();
  if (closed_ && departures_.empty()) return Progress::done;
  return due ? Progress::some : Progress::none;
}

Result<> PartitionedSend::mark(int partition) {
  WEFT_TRY(partitions_.check(partition));
  if (marked_[partition]) return fail(MPI_ERR_ARG, "partition {} has already been marked ready", partition);
  marked_[partition] = true;
  --unmarked_;
  const Stretch stretch{partition * partitions_.size_each(), partitions_.size_each()};
  if (closed_ || stretch.length == 0) return {};
  held_size_ += stretch.length;
  Stretch* const latest = held_.empty() ? nullptr : &held_.back();
  if (latest != nullptr &&
      (latest->offset + latest->length == stretch.offset || stretch.offset + stretch.length == latest->offset)) {
    latest->offset = std::min(latest->offset, stretch.offset);
    latest->length += stretch.length;
  } else {
    held_.push_back(stretch);
  }
  return {};
}

// The clock costs more than a tiny partition, so it is read ever more seldom while they gather.
bool PartitionedSend::burst_is_over() {
  if (unmarked_ == 0 || held_size_ >= most_held) return true;
  return std::has_single_bit(++releases_) && ipc::now() - flushed_at_ > longest_burst;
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
  if (closed_ || releases_ <= 1) lane.announce();
}

void PartitionedSend::flush(Lane& lane) {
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
    send_bundle(lane, size, next == held_.end() && unmarked_ == 0);
    for (const Stretch& stretch : std::span(first, next)) {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): partitions consist of whole elements
      if (!stretch.bundled()) send(lane, *partitions_.slice(stretch.offset, stretch.length), Strand::stretches);
    }
  } while (next != held_.end());
  held_.clear();
  held_size_ = 0;
  releases_ = 0;
  closed_ = unmarked_ == 0;
  if (!closed_) flushed_at_ = ipc::now();
}

void PartitionedSend::send_bundle(Lane& lane, Bytes size, bool last) {
  bundle_[0] = static_cast<std::byte>(last);
  send(lane, {bundle_.get(), size}, Strand::bundles);
}

void PartitionedSend::send(Lane& lane, const Buffer& from, Strand strand) {
  const Envelope envelope = strand_envelope(endpoint_, strand, endpoint_.rank(), stream_);
  if (Request* const send = lane.send(from, endpoint_.peers().member(to_), envelope)) {
    departures_.push_back({send, strand == Strand::bundles ? std::move(bundle_) : nullptr});
  }
}

}  // namespace weft
