// Team is what a communicator keeps for its collectives: who takes part, and how many operations they have begun.
#pragma once

#include <cstdint>
#include <span>

#include "kernel/schedule/series.hpp"

namespace weft {

// The ranks that a topology joins this one to, in the standard's order. Entries may be MPI_PROC_NULL.
struct Neighbours {
  std::span<const int> sources;
  std::span<const int> destinations;
  // Entries 2d and 2d + 1 are the two directions of a grid's dimension d: what leaves by one arrives by the other.
  bool cartesian = false;
};

enum class Starts { once, many_times };

// The endpoint and the group must outlive it.
class Team : public Series {
 public:
  // The ranks of an intracommunicator.
  Team(Endpoint& endpoint, Edition edition) : Team(endpoint, endpoint.peers(), edition) {}
  // Both groups of an intercommunicator, unless `local` is the very object that the endpoint has as its peers.
  Team(Endpoint& endpoint, const Group& local, Edition edition)
      : Series(endpoint, local, &local != &endpoint.peers() ? two_groups_bit : 0, edition) {}

  // The tag of an operation holds its number below these.
  // Added for the messages that engage a mover.
  static constexpr std::uint32_t engaging_bit = 1U << 27;
  // Added to the tag of a message to the other group, whose ranks have the same numbers as this group's.
  static constexpr std::uint32_t remote_bit = 1U << 28;

  std::uint32_t tag_of(std::uint64_t number) const { return tag() | number % engaging_bit; }
  // Persistent operations are numbered when they are made, and apart, for they outlive any number of others.
  std::uint32_t next_persistent_tag() { return tag_of(persistent_operations_++) | persistent_bit; }

  // Takes a turn, waiting if a swap has paused all series. The lane's lock must not be held.
  Turn await_turn();
  // The edition for a communicator or a persistent collective that all ranks now make from this team.
  Edition bequeath() {
    await_turn();
    return edition();
  }

 private:
  // A team of both groups together may have the same context.
  static constexpr std::uint32_t two_groups_bit = 1U << 29;
  static constexpr std::uint32_t persistent_bit = 1U << 30;

  std::uint32_t persistent_operations_ = 0;
};

}  // namespace weft
