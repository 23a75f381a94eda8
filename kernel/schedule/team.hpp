// Team is what a communicator keeps for its collectives: who takes part, and how many operations they have begun.
#pragma once

#include <cstdint>
#include <span>

#include "kernel/messaging/endpoint.hpp"

namespace weft {

// The ranks that a topology joins this one to, in the standard's order. Entries may be MPI_PROC_NULL.
struct Neighbours {
  std::span<const int> sources;
  std::span<const int> destinations;
  // Entries 2d and 2d + 1 are the two directions of a grid's dimension d: what leaves by one arrives by the other.
  bool cartesian = false;
};

enum class Starts { once, many_times };

// Owns nothing, and costs nothing to make. The endpoint and the group must outlive it.
class Team {
 public:
  // The ranks of an intracommunicator.
  explicit Team(Endpoint& endpoint) : Team(endpoint, endpoint.peers()) {}
  // Both groups of an intercommunicator, unless `local` is the very object that the endpoint has as its peers.
  Team(Endpoint& endpoint, const Group& local) : endpoint_(&endpoint), local_(&local) {}

  Endpoint& endpoint() const { return *endpoint_; }
  const Group& local() const { return *local_; }
  bool is_inter() const { return local_ != &endpoint_->peers(); }

  // Added to the tag of a message to the other group, whose ranks have the same numbers as this group's.
  static constexpr std::uint32_t remote_bit = 1U << 28;

  // All ranks begin a communicator's collectives in one order, so they number them alike. Persistent operations are
  // numbered when they are made, and apart, for they outlive any number of others.
  std::uint32_t next_tag(Starts starts) {
    const std::uint32_t groups = is_inter() ? two_groups_bit : 0;
    if (starts == Starts::once) return groups | operations_++ % remote_bit;
    return groups | persistent_bit | persistent_operations_++ % remote_bit;
  }

 private:
  // A team of both groups together may have the same context.
  static constexpr std::uint32_t two_groups_bit = 1U << 29;
  static constexpr std::uint32_t persistent_bit = 1U << 30;

  Endpoint* endpoint_;
  const Group* local_;
  std::uint32_t operations_ = 0;
  std::uint32_t persistent_operations_ = 0;
};

}  // namespace weft
