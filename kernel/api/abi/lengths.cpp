// What the translation of arguments must ask the kernel. It is the same for every ABI.
#include "kernel/api/c/callbacks.hpp"
#include "kernel/api/c/wrapper.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/communicator/virtual_topology.hpp"

namespace weft {

const bool c::callbacks_come_adapted = true;

namespace abi {
namespace {

Communicator* find(MPI_Comm comm) { return communicators.find(reinterpret_cast<std::uintptr_t>(comm)); }

int count_of(MPI_Comm handle, std::vector<int> VirtualTopology::* neighbours) {
  Communicator* comm = find(handle);
  return comm != nullptr && comm->topology() != nullptr ? static_cast<int>((comm->topology()->*neighbours).size()) : 0;
}

}  // namespace

int raise_no_memory(const char* call) { return c::raise(call, c::out_of_memory(), c::NoScope{}); }

int peer_count(MPI_Comm handle) {
  const Communicator* comm = find(handle);
  return comm != nullptr ? comm->peers().size() : 0;
}
int source_count(MPI_Comm comm) { return count_of(comm, &VirtualTopology::sources); }
int destination_count(MPI_Comm comm) { return count_of(comm, &VirtualTopology::destinations); }
bool has_rank(MPI_Comm comm, int rank) { return find(comm) != nullptr && find(comm)->rank() == Rank{rank}; }

}  // namespace abi
}  // namespace weft
