// PartitionedSend sends each partition when it is ready. Those that become ready in a quick burst leave together.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "ipc/clock.hpp"
#include "kernel/partitioned/stream.hpp"

namespace weft {

class PartitionedSend final : public Operation {
 public:
  PartitionedSend(const Endpoint& endpoint, Partitions partitions, Rank to, Tag stream);

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;

  // These need the lane's lock, and an active request. A call of the program's marks partitions, and then releases.
  Result<> mark(int partition);
  void release(Lane& lane, Request& request);

 private:
  struct Departure {
    Request* send;
    std::unique_ptr<std::byte[]> bundle;  // null for a stretch
  };

  bool burst_is_over();
  void flush(Lane& lane);
  void send_bundle(Lane& lane, Bytes size, bool last);
  void send(Lane& lane, const Buffer& from, Strand strand);

  const Endpoint& endpoint_;
  Partitions partitions_;
  Buffer whole_;
  Rank to_;
  Tag stream_;
  std::vector<bool> marked_;
  int unmarked_ = 0;
  std::vector<Stretch> held_;
  Bytes held_size_ = 0;
  std::uint32_t releases_ = 0;  // since the last flush
  ipc::Nanoseconds flushed_at_ = 0;
  bool closed_ = false;  // the last bundle has left
  std::unique_ptr<std::byte[]> bundle_;
  std::deque<Departure> departures_;
};

}  // namespace weft
