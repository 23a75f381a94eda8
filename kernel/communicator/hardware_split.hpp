// Splits a communicator by the hardware that its members are bound to. A null result is MPI_COMM_NULL.
#pragma once

#include <string>
#include <string_view>

#include "kernel/communicator/communicator.hpp"

namespace weft {

// The resource that all processes of a node have in common.
constexpr std::string_view shared_memory_resource = "mpi_shared_memory";

// One communicator for each instance of `resource`: shared_memory_resource, a process set, or a key of
// hardware_resources() with or without its "hwloc://". Null if it is none of these, or if this process is not within
// one instance.
Result<Ref<Communicator>> split_by_resource(Communicator& parent, std::string_view resource, int key);

struct HardwareSplit {
  Ref<Communicator> communicator;
  std::string resource;
};
// Splits by the largest resource that the members do not all share.
Result<HardwareSplit> split_by_next_resource(Communicator& parent, int key);

// Says for each kind of resource of this node whether this process is within one instance.
Result<Ref<Info>> hardware_resources();

}  // namespace weft
