// Ledger is what the ranks of one open share in memory: the shared pointer, and the queue of atomic accesses.
#pragma once

#include <atomic>

#include "plugins/io/posix/blocks.hpp"

namespace weft::posix {

// A view on zeroed memory that several processes may map. Each rank has a seat, which names it as the owner of its
// turn. An access goes ahead once none that queued before it conflicts with it, so those that do not overlap run
// together.
class Ledger {
 public:
  Ledger(const weft_team& team, void* memory)
      : team_(team), head_(*static_cast<Head*>(memory)), seats_(reinterpret_cast<Seat*>(&head_ + 1), team.size) {}

  static Bytes size_for(const weft_team& team) { return static_cast<Bytes>(sizeof(Head) + team.size * sizeof(Seat)); }

  std::atomic<Bytes>& pointer() { return head_.pointer; }

  // Who looks again for a rank that must wait.
  enum class Waiter : std::uint8_t { nobody, itself, server };

  void queue(int rank, Stretch stretch, bool writes);
  void set_waiter(int rank, Waiter waiter) { seats_[rank].waiter = waiter; }
  bool admits(int rank) const;
  void leave(int rank) { seats_[rank].turn = 0; }
  // To be called after leaving, and by one that has queued and must wait. Wakes the ranks that wait by themselves, and
  // says whether the server must look again.
  bool wake_waiters() const;

 private:
  struct alignas(64) Head {
    std::atomic<Bytes> pointer;
    std::atomic<std::uint64_t> turns;
  };
  struct Seat {
    std::atomic<std::uint64_t> turn;  // 0 unless the rank has queued
    std::atomic<Bytes> first;
    std::atomic<Bytes> end;
    std::atomic<bool> writes;
    std::atomic<Waiter> waiter;
  };

  const weft_team& team_;
  Head& head_;
  std::span<Seat> seats_;
};

}  // namespace weft::posix
