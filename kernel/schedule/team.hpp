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

  // All ranks begin a communicator's collectives in one order, so they number them alike.
  std::uint32_t next_operation() { return operations_++; }
  // Persistent operations are numbered when they are made, and apart, for they outlive any number of others.
  std::uint32_t next_persistent_operation() { return persistent_operations_++; }

 private:
  Endpoint* endpoint_;
  const Group* local_;
  std::uint32_t operations_ = 0;
  std::uint32_t persistent_operations_ = 0;
};

}  // namespace weft
