// Window is this rank's state of one window, as the origin of operations and of synchronization.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "plugins/onesided/exchange.hpp"

struct weft_window {};

namespace weft::onesided {

// What this rank knows of another's memory. It is made on first use, and then constant but for the lock.
struct Target {
  enum class Lock : std::uint8_t { none, shared, exclusive };

  Extent extent;
  Bytes base;              // in this process if it is mapped; else in the target's, if that is a neighbour
  int seat;                // -1 on another node
  bool mapped;             // operations are loads and stores, and complete at once
  Lock lock = Lock::none;  // that this process has taken or asked for
};

struct ReleaseToHeap {
  void operator()(void* memory) const { services.heap->release(memory); }
};
using HeapMemory = std::unique_ptr<void, ReleaseToHeap>;

struct Window : weft_window {
  Window(weft_team& team, const weft_window_setup& setup) : station(team, setup), targets(team.size) {}
  ~Window();
  // Needs the lock. No message is taken in afterwards.
  void disconnect();

  // Without the lock. The first use of a rank on another node may wait for it.
  Target& target(int rank) {
    Target* known = targets.find(rank);
    return known != nullptr ? *known : meet(rank);
  }
  // Without the lock. Waits until a neighbour has served the requests that others made before the latest fence.
  void await_fence_of(int seat);

  Station station;
  RankTable<Target> targets;
  Exchange exchange{station};

  // Constant once it is open.
  std::optional<Extent> common_extent;  // if all ranks have the same
  bool fences_by_records = false;
  bool has_mapped_neighbours = false;
  std::uint64_t atomics_offer = 0;  // of remote memory, if its atomics were chosen
  HeapMemory own_memory;
  HeapMemory own_board;

  // The rest is used under the team's lock, or by one synchronization call at a time.
  std::atomic<std::uint64_t> unsettled_fence = 0;  // the latest before which any rank made requests
  int origins = 0;                                 // of the exposure epoch
  std::atomic<bool> has_network_atomics = false;   // until that offer ends
  bool locks_all = false;
  std::vector<Conversation*> locked_with_all;  // ranks on other nodes are locked when they are first used

 private:
  Target& meet(int rank);
  Extent extent_of_stranger(int rank);
};

// These are as in schemas/onesided.h.

int open(weft_team& team, const weft_window_setup& setup, weft_window_memory& memory, weft_window*& opened);
int close(Window& window);
int query(Window& window, int rank, weft_window_memory& memory);

// The address of the access's elements counts from the displacement.
int perform(Window& window, int rank, Bytes displacement, Access access, MPI_Request* request);
// The two ways on from there, once the address is an offset in the window.
int route(Window& window, const Target& target, int rank, const Access& access, MPI_Request* request);
int perform_by_network(Window& window, const Target& target, int rank, const Access& access);
bool suits_network(const Accumulation& how);

// The short way of a put, or of an accumulate with `how`, to a target that is not mapped. It is taken, which it says,
// if the operation is small and only has to join the requests before it.
bool try_to_append(Window& window, int rank, const Accumulation* how, const std::byte* operand, Bytes offset,
                   Bytes size);

int fence(Window& window);
void post(Window& window, std::span<const std::int32_t> origins, bool checks);
void start(Window& window, std::span<const std::int32_t> targets, bool checks);
int complete(Window& window, std::span<const std::int32_t> targets);
bool end_exposure(Window& window);

void lock(Window& window, int rank, bool exclusive, bool checks);
int unlock(Window& window, int rank);
// A target that waits for its own lock on behalf of another node may be computing.
[[gnu::cold]] void alert_proxy(Window& window, int seat);
[[gnu::always_inline]] inline void unlock_neighbour(Window& window, Target& target) {
  const bool exclusive = std::exchange(target.lock, Target::Lock::none) == Target::Lock::exclusive;
  if (window.station.locks.unlock(target.seat, window.station.board.own_seat(), exclusive))
    alert_proxy(window, target.seat);
}
void lock_all(Window& window, bool checks);
// Needs the lock. Call it before the first request to a rank.
void lock_if_due(Window& window, Conversation& target);
int unlock_all(Window& window);

// Where operations are to be complete.
enum class Depth { origin, target };
int flush(Window& window, int rank, Depth depth);
int flush_all(Window& window, Depth depth);
int order(Window& earlier, Window& later, int rank);
// Without the lock. Waits for what has bypassed the requests to that rank, or to all.
void await_bypasses(Window& window, int rank);

}  // namespace weft::onesided
