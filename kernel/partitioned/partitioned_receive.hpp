// PartitionedReceive takes in the stretches of a stream, and counts them towards its own partitions.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "kernel/partitioned/stream.hpp"

namespace weft {

class PartitionedReceive final : public Operation {
 public:
  // `stream` is null if the source is no_process.
  PartitionedReceive(const Endpoint& endpoint, Partitions partitions, Rank from, Tag tag, Ref<StreamName> stream);

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  Result<> finish(Status& status) override;

  const Partitions& partitions() const { return partitions_; }
  // Needs the lane's lock, and an active request.
  // Nothing is sent for an empty partition, which arrives only when the whole operation is done.
  bool has_arrived(int partition) const { return partitions_.size_each() > 0 && missing_[partition] == 0; }
  bool has_failed() const { return error_ != MPI_SUCCESS; }

 private:
  struct Landing {
    Request* receive;
    Stretch stretch;
    std::unique_ptr<std::byte[]> staging;  // null if it lands in place
  };

  bool take_bundles(Lane& lane, Tag stream);
  void open_bundle(Lane& lane, Tag stream, Bytes size);
  bool take_landings(Lane& lane);
  // `bytes` is null if they are in place.
  void store(Stretch stretch, const std::byte* bytes);

  const Endpoint& endpoint_;
  Partitions partitions_;
  Buffer whole_;
  Rank from_;
  Tag tag_;
  Ref<StreamName> stream_;
  std::vector<Bytes> missing_;  // by partition
  Bytes received_ = 0;
  bool closed_ = false;       // the last bundle has come
  bool opens_whole_ = false;  // see Sequel
  int error_ = MPI_SUCCESS;
  Request* next_bundle_ = nullptr;  // or the message that opens whole
  std::unique_ptr<std::byte[]> bundle_;
  std::deque<Landing> landings_;
};

}  // namespace weft
