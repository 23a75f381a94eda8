// PartitionedSend sends each partition when it is ready. Those that become ready in a quick burst leave together.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <vector>

#include "kernel/partitioned/stream.hpp"

namespace weft {

class PartitionedSend final : public Operation {
 public:
  PartitionedSend(const Endpoint& endpoint, Partitions partitions, Rank to, Tag stream);

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  Result<> finish(Status& status) override;

  // These need the lane's lock, and an active request. A call of the program's marks partitions, and then releases.
  Result<> mark(int partition);
  void release(Lane& lane, Request& request);
  // Both at once and with no call, for a partition that only lengthens what a burst holds. Says whether it was one.
  [[gnu::always_inline]] bool mark_in_burst(int partition) {
    if (unwatched_ == 0 || partition < 0 || partition >= partitions_.count() || marked_[partition] != 0) return false;
    if (!lengthen(held_.back(), partition)) return false;
    note_marked(partition);
    --unwatched_;
    return true;
  }

 private:
  struct Departure {
    Request* send;
    std::unique_ptr<std::byte[]> bundle;  // null for a stretch
  };

  bool lengthen(Stretch& stretch, int partition) const {
    const Bytes length = partitions_.size_each();
    const Bytes offset = partition * length;
    if (offset != stretch.offset + stretch.length && offset + length != stretch.offset) return false;
    stretch = {std::min(stretch.offset, offset), stretch.length + length};
    return true;
  }
  void note_marked(int partition) {
    marked_[partition] = 1;
    --unmarked_;
    ++held_count_;
  }
  bool burst_is_over();
  void flush(Lane& lane);
  void send_bundles(Lane& lane, Sequel last);
  void send(Lane& lane, const Buffer& from, Strand strand);

  const Endpoint& endpoint_;
  Partitions partitions_;
  Buffer whole_;
  Rank to_;
  Tag stream_;
  std::vector<std::uint8_t> marked_;
  int unmarked_ = 0;
  std::vector<Stretch> held_;
  Count held_count_ = 0;  // of partitions
  Count unwatched_ = 0;   // how many more may join them before the burst must be looked at again
  std::uint64_t flushed_at_ = 0;
  bool closed_ = false;       // the last bundle has left
  bool opens_whole_ = false;  // see Sequel
  int error_ = MPI_SUCCESS;
  std::unique_ptr<std::byte[]> bundle_;
  std::deque<Departure> departures_;
};

}  // namespace weft
