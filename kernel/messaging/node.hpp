// Node lays out the segment that a job's ranks on one machine share. Zeroed memory is a valid start for all of it,
// so a rank can send to one that has not begun, and only the parts that are used take memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <string>

#include "ipc/doorbell.hpp"
#include "ipc/inbox.hpp"
#include "ipc/knocker.hpp"
#include "ipc/remote_memory.hpp"
#include "ipc/ring.hpp"
#include "ipc/segment.hpp"
#include "kernel/control/job.hpp"
#include "kernel/messaging/envelope.hpp"

namespace weft {

using LaneSet = ipc::Doorbell::Topics;
static_assert(lane_count <= 8 * sizeof(LaneSet));

// A rank's index among those of its node. The ranks of other nodes lie before 0 and from the node's size on.
enum class LocalRank : std::int32_t { any = std::numeric_limits<std::int32_t>::min() };

// What a rank shows of itself to the others.
struct Presence {
  enum class Phase : std::uint8_t { unborn, active, stopping, stopped };
  static constexpr int most_rings = 64;

  void use(LaneSet lane) {
    if ((lanes.load(std::memory_order_relaxed) & lane) == 0) lanes |= lane;
  }

  // Read with every send, and seldom written.
  alignas(ipc::line_pair) ipc::Doorbell doorbell;  // a topic for each lane
  std::atomic<bool> congested;                     // it gives no credit for payload
  std::atomic<LaneSet> lanes;                      // those that anybody has used

  // Written by the rank once it has waited for a while.
  alignas(ipc::line_pair) std::atomic<LaneSet> attended;  // the lanes that a blocked call is polling
  std::atomic<std::int32_t> sleepers;                     // not counting those that are polling between two naps
  std::atomic<bool> idle;                                 // as Idleness said after the latest nap
  std::atomic<LocalRank> awaited;
  std::atomic<ipc::Nanoseconds> polled_at;  // when a loop of tests last found nothing

  alignas(ipc::line_pair) std::atomic<Phase> phase;  // the passport is valid unless this is `unborn`
  std::atomic<bool> asked;                           // a peer wants the service thread to advance the lanes
  std::atomic<bool> dormant;                         // a call has napped, and nothing has come for it since
  ipc::Passport passport;
  std::atomic<std::uint32_t> ring_owners[most_rings];  // 0 if free
  std::atomic<std::uint32_t> trays_taken;
};

// The part of a large message that neither side has yet taken on, in units: the sender takes from the front and the
// receiver from the back, so each part's owner is known.
struct alignas(8) Unclaimed {
  std::uint32_t front;
  std::uint32_t back;
};

struct alignas(ipc::cache_line) ClaimWord {
  std::atomic<Unclaimed> unclaimed;
};

class Node {
 public:
  // For each sender and lane. Twice the window of the usual bandwidth benchmarks.
  static constexpr int claim_count = 128;

  Result<> open(const Job& job);
  // Takes no part in the node, which is another job's: only its size and the places in its segment are known.
  Result<> map(const Job& job);

  int size() const { return job_->local_size; }
  bool crowded() const { return job_->crowded; }
  LocalRank self() const { return self_; }
  const Job& job() const { return *job_; }
  LocalRank local_rank(Rank rank) const {
    if (scattered_) [[unlikely]] {
      return search_for(rank);
    }
    return LocalRank{number(rank) - first_};
  }
  // `any` for a process of another job.
  LocalRank local_rank(ProcessName process) const {
    return process.job == job_id_ ? local_rank(process.rank) : LocalRank::any;
  }
  Rank rank_of(LocalRank rank) const {
    if (!scattered_) return Rank{first_ + static_cast<int>(rank)};
    return holds(rank) ? job_->local_ranks[index(rank)] : Rank{-1 - static_cast<int>(rank)};
  }
  bool holds(LocalRank rank) const { return index(rank) >= 0 && index(rank) < size(); }
  int ring_count() const { return ring_count_; }
  std::uint32_t ring_capacity() const { return ring_capacity_; }

  Presence& presence(LocalRank rank) const { return presences_[index(rank)]; }
  Presence& own() const { return presence(self_); }
  // Lane by lane, so that the inboxes of a job that uses one lane share page tables.
  ipc::Inbox& inbox(LocalRank reader, int lane) const { return inboxes_[lane * size() + index(reader)]; }
  ipc::Ring& ring(LocalRank reader, int ring) const {
    return *reinterpret_cast<ipc::Ring*>(rings_ + (index(reader) * ring_count_ + ring) * ring_size());
  }
  ClaimWord& claim(LocalRank sender, int lane, int claim) const {
    return claims_[(index(sender) * lane_count + lane) * claim_count + claim];
  }
  ipc::Relay relay(LocalRank peer, int lane) const;

  // Wakes that rank's service thread.
  void knock(LocalRank rank) const { knock(ProcessName{job_id_, rank_of(rank)}); }
  void knock(ProcessName process) const { knocker_.knock(knocker_name(process)); }
  // For a process of this machine that has started messaging.
  static bool is_alive(ProcessName process) { return ipc::Knocker::is_open(knocker_name(process)); }
  const ipc::Knocker& knocker() const { return knocker_; }

 private:
  struct alignas(ipc::line_pair) RelaySlot : ipc::Slot {};

  static std::int64_t index(LocalRank rank) { return static_cast<int>(rank); }
  // Makes no call, for the sake of the sends that it is inlined in.
  LocalRank search_for(Rank rank) const {
    const std::span<const Rank> ranks = job_->local_ranks;
    std::size_t found = 0;
    for (std::size_t count = ranks.size(); count > 1; count -= count / 2) {
      if (ranks[found + count / 2] <= rank) found += count / 2;
    }
    return LocalRank{ranks[found] == rank ? static_cast<int>(found) : -1 - number(rank)};
  }
  Bytes ring_size() const { return Bytes{sizeof(ipc::Ring)} - ipc::Ring::most_capacity + ring_capacity_; }
  std::uint32_t tray_size() const { return ipc::Ring::largest_payload(ring_capacity_); }
  ipc::Rack rack(LocalRank rank) const;
  static std::string knocker_name(ProcessName process);

  const Job* job_ = nullptr;
  JobId job_id_{};
  int first_ = 0;
  bool scattered_ = false;  // the ranks are not consecutive, as under a cyclic placement
  LocalRank self_{};
  int ring_count_ = 0;
  std::uint32_t ring_capacity_ = 0;
  Presence* presences_ = nullptr;
  ClaimWord* claims_ = nullptr;
  RelaySlot* relays_ = nullptr;
  ipc::Inbox* inboxes_ = nullptr;
  std::byte* rings_ = nullptr;
  std::byte* trays_ = nullptr;
  ipc::Segment segment_;
  ipc::Knocker knocker_;
};

}  // namespace weft
