#include "tools/mpiexec/plan/hardware.hpp"

#include <hwloc/shmem.h>
#include <sys/mman.h>

#include <cstdlib>

#include "ipc/system_file.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/plan/cpu_quota.hpp"
#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {
namespace {

// Far from where Linux puts programs, heaps and libraries, and outside AddressSanitizer's shadow memory.
constexpr std::uint64_t shared_address = 0x3e00'0000'0000;
constexpr int most_threads_per_core = 8;
constexpr const char* plugins_variable = "HWLOC_PLUGINS_PATH";

}  // namespace

Hardware::Hardware() : mask_(CpuSet::inherited()) {
  if (std::getenv("HWLOC_SYNTHETIC") || std::getenv("HWLOC_XMLFILE")) {
    CpuSet described(hwloc_topology_get_topology_cpuset(topology()));
    if (!is_real()) mask_ = std::move(described);
  }
}

bool Hardware::runs_at_once(int ranks) const { return ranks <= mask_.size() && ranks <= cpu_quota(); }

bool Hardware::has_cores(int count) {
  const int threads = mask_.size();
  if (count > threads || count < threads / most_threads_per_core) return false;
  if (!topology_ && ipc::read_system_file("/sys/devices/system/cpu/smt/active") == "0\n") return count == threads;
  return count == std::ssize(objects(HWLOC_OBJ_CORE));
}

std::vector<CpuSet> Hardware::objects(hwloc_obj_type_t type) {
  std::vector<CpuSet> found;
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(topology(), type, object));) {
    CpuSet usable(object->cpuset);
    usable.keep_only(mask_);
    // NUMA nodes of two kinds of memory may have the same CPUs.
    if (usable.size() > 0 && (found.empty() || !found.back().intersects(usable))) found.push_back(std::move(usable));
  }
  if (found.empty() && type == HWLOC_OBJ_CORE) return objects(HWLOC_OBJ_PU);
  if (found.empty())
    reject_usage("hwloc finds no {} on {} to place ranks by", hwloc_obj_type_string(type), host_name());
  return found;
}

std::vector<CpuSet> Hardware::threads() {
  if (mask_.size() != 2) return objects(HWLOC_OBJ_PU);
  // Two are neighbours in either order, which spares the topology.
  std::vector<CpuSet> both(2);
  hwloc_bitmap_only(both[0].get(), hwloc_bitmap_first(mask_.get()));
  hwloc_bitmap_only(both[1].get(), hwloc_bitmap_last(mask_.get()));
  return both;
}

const SharedTopology& Hardware::shared_topology() {
  if (shared_) return *shared_;
  ipc::Descriptor file(memfd_create("weft-topology", MFD_CLOEXEC));
  std::size_t length = 0;
  require(file && hwloc_shmem_topology_get_length(topology(), &length, 0) == 0 &&
              hwloc_shmem_topology_write(topology(), file.get(), 0, reinterpret_cast<void*>(shared_address), length,
                                         0) == 0,
          "share the topology");
  return shared_.emplace(SharedTopology{std::move(file), shared_address, length});
}

hwloc_topology_t Hardware::topology() {
  if (topology_) return topology_.get();
  // hwloc's plugins find only devices, and load X11 and OpenCL to do so.
  const bool hides_plugins = !std::getenv(plugins_variable) && setenv(plugins_variable, "", 0) == 0;
  hwloc_topology_t handle = nullptr;
  require(hwloc_topology_init(&handle) == 0, "start hwloc");
  if (hides_plugins) unsetenv(plugins_variable);
  std::unique_ptr<hwloc_topology, Destroy> loading(handle);
  // This component visits every CPU, and adds nothing that placement needs to what Linux reports.
  hwloc_topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  require(hwloc_topology_load(handle) == 0, "discover this host's hardware");
  topology_ = std::move(loading);
  return handle;
}

}  // namespace weft::launch
