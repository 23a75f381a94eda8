// Hardware is the part of this node that the job may use. Discovering its topology takes a millisecond or more, so that
// waits until something needs it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ipc/descriptor.hpp"
#include "tools/mpiexec/plan/cpu_set.hpp"

namespace weft::launch {

// A copy of the topology that other processes can map.
struct SharedTopology {
  ipc::Descriptor file;
  std::uint64_t address;
  std::size_t length;
};

class Hardware {
 public:
  // The CPUs of this process's affinity mask, or all those of a machine that HWLOC_SYNTHETIC describes.
  Hardware();
  explicit Hardware(CpuSet mask) : mask_(std::move(mask)) { topology(); }

  const CpuSet& mask() const { return mask_; }
  // False for a described machine, whose CPUs nothing can be bound to.
  bool is_real() const { return !topology_ || hwloc_topology_is_thissystem(topology_.get()); }
  // Whether there are CPUs and CPU time enough.
  bool runs_at_once(int ranks) const;
  // Whether the mask has exactly so many cores. Mostly answers without the topology.
  bool has_cores(int count);
  // What the mask has of each object of this type, in hwloc's order. Throws if the machine has no such objects.
  std::vector<CpuSet> objects(hwloc_obj_type_t type);
  // The mask's hardware threads, with neighbours next to each other.
  std::vector<CpuSet> threads();
  const SharedTopology& shared_topology();

 private:
  hwloc_topology_t topology();

  struct Destroy {
    void operator()(hwloc_topology_t topology) const { hwloc_topology_destroy(topology); }
  };
  std::unique_ptr<hwloc_topology, Destroy> topology_;
  CpuSet mask_;
  std::optional<SharedTopology> shared_;
};

}  // namespace weft::launch
