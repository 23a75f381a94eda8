#include "kernel/partitioned/partitioned_receive.hpp"

#include <algorithm>
#include <cstring>

#include "kernel/request/life_cycle.hpp"

namespace weft {

PartitionedReceive::PartitionedReceive(const Endpoint& endpoint, Partitions partitions, Rank from, Tag tag,
                                       Ref<StreamName> stream)
    : endpoint_(endpoint),
      partitions_(std::move(partitions)),
      whole_(partitions_.whole()),
      from_(from),
      tag_(from == no_process ? any_tag : tag),
      stream_(std::move(stream)),
      bundle_(std::make_unique_for_overwrite<std::byte[]>(longest_bundle)) {}

Result<> PartitionedReceive::start(Lane& /*lane*/) {
  missing_.assign(partitions_.count(), partitions_.size_each());
  received_ = 0;
  error_ = endpoint_.trouble.revoked ? MPIX_ERR_REVOKED : MPI_SUCCESS;
  closed_ = has_failed();
  return {};
}

Progress PartitionedReceive::advance(Lane& lane, Driver /*driver*/) {
  if (!stream_) return Progress::done;
  const std::optional<Tag> stream = stream_->tag;
  if (stream_->error != MPI_SUCCESS) error_ = stream_->error;
  if (!stream) return has_failed() ? Progress::done : Progress::none;
  const bool opened = take_bundles(lane, *stream);
  const bool landed = take_landings(lane);
  if (closed_ && landings_.empty()) return Progress::done;
  return opened || landed ? Progress::some : Progress::none;
}

Result<> PartitionedReceive::finish(Status& status) {
  describe(&status, from_, tag_, std::min(received_, whole_.size()));
  if (has_failed()) return endpoint_.trouble.explain();
  if (received_ > whole_.size()) return truncation({endpoint_.context(), from_, tag_}, received_, whole_.size());
  return {};
}

bool PartitionedReceive::take_bundles(Lane& lane, Tag stream) {
  bool moved = false;
  for (; !closed_; moved = true) {
    if (next_bundle_ == nullptr) {
      const Envelope envelope =
          strand_envelope(endpoint_, opens_whole_ ? Strand::stretches : Strand::bundles, from_, stream);
      next_bundle_ = &lane.receive(opens_whole_ ? whole_ : Buffer(bundle_.get(), longest_bundle), envelope);
    }
    const Bytes size = next_bundle_->size;
    if (!reap(lane, next_bundle_, error_)) break;
    closed_ = has_failed();
    if (closed_) continue;
    if (opens_whole_) {
      received_ = size;
      closed_ = opens_whole_ = size > 0;
    } else {
      open_bundle(lane, stream, size);
    }
  }
  return moved;
}

void PartitionedReceive::open_bundle(Lane& lane, Tag stream, Bytes size) {
  const auto sequel = static_cast<Sequel>(bundle_[0]);
  closed_ = sequel != Sequel::more_bundles;
  opens_whole_ = sequel == Sequel::next_start_whole;
  Stretch stretch{};
  for (Bytes at = bundle_head; at < size; at += stretch.room()) {
    std::memcpy(&stretch, &bundle_[at], sizeof stretch);
    if (stretch.bundled()) {
      store(stretch, &bundle_[at + sizeof stretch]);
      continue;
    }
    const std::optional<Buffer> place = partitions_.slice(stretch.offset, stretch.length);
    auto staging = place ? nullptr : std::make_unique_for_overwrite<std::byte[]>(stretch.length);
    Request& receive = lane.receive(place.value_or(Buffer(staging.get(), stretch.length)),
                                    strand_envelope(endpoint_, Strand::stretches, from_, stream));
    landings_.push_back({&receive, stretch, std::move(staging)});
  }
}

bool PartitionedReceive::take_landings(Lane& lane) {
  bool moved = false;
  for (; !landings_.empty() && reap(lane, landings_.front().receive, error_); moved = true) {
    if (!has_failed()) store(landings_.front().stretch, landings_.front().staging.get());
    landings_.pop_front();
  }
  return moved;
}

void PartitionedReceive::store(Stretch stretch, const std::byte* bytes) {
  received_ += stretch.length;
  const Bytes end = std::min(stretch.offset + stretch.length, whole_.size());
  if (end <= stretch.offset) return;
  if (bytes != nullptr) whole_.unpack(stretch.offset, bytes, end - stretch.offset);
  const Bytes each = partitions_.size_each();
  const Bytes first = stretch.offset / each;
  const Bytes last = (end - 1) / each;
  missing_[first] -= std::min((first + 1) * each, end) - stretch.offset;
  if (last == first) return;
  std::fill(&missing_[first + 1], &missing_[last], 0);
  missing_[last] -= end - last * each;
}

}  // namespace weft
