#include "kernel/control/topology.hpp"

#include <dlfcn.h>
#include <hwloc.h>
#include <hwloc/shmem.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "kernel/control/launcher.hpp"

namespace weft {
namespace {

// Linking hwloc would cost every rank 0.2 ms at start, so its functions are looked up when they are first needed.
#define WEFT_HWLOC(function) reinterpret_cast<decltype(&hwloc_##function)>(dlsym(library, "hwloc_" #function))
static_assert(HWLOC_API_VERSION >> 16 == 2, "the name below is that of hwloc 2");
constexpr const char* library_name = "libhwloc.so.15";

constexpr std::array level_types{HWLOC_OBJ_MACHINE,  HWLOC_OBJ_PACKAGE, HWLOC_OBJ_DIE,
                                 HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
                                 HWLOC_OBJ_L1CACHE,  HWLOC_OBJ_CORE,    HWLOC_OBJ_PU};

constinit std::mutex loading;
constinit void* library = nullptr;
constinit hwloc_topology_t topology = nullptr;

// Null if there is no launcher, or if this process has something else at the address.
hwloc_topology_t adopt_from_launcher() {
  Result<Launcher> launcher = find_launcher();
  if (!launcher || launcher->address.empty()) return nullptr;
  Weft__Agent__AskTopology ask = WEFT__AGENT__ASK_TOPOLOGY__INIT;
  Result<AgentAnswer> answer = ask_agent(*launcher, ask.base);
  if (!answer || answer->reply->kind_case != WEFT__AGENT__REPLY__KIND_TOPOLOGY) return nullptr;

  const Weft__Agent__Topology& shared = *answer->reply->topology;
  hwloc_topology_t adopted = nullptr;
  const int result = WEFT_HWLOC(shmem_topology_adopt)(&adopted, answer->attachment.get(), 0,
                                                      reinterpret_cast<void*>(shared.address), shared.length, 0);
  return result == 0 ? adopted : nullptr;
}

hwloc_topology_t discover() {
  hwloc_topology_t found = nullptr;
  if (WEFT_HWLOC(topology_init)(&found) != 0) return nullptr;
  // This component would move the calling thread to each CPU in turn.
  WEFT_HWLOC(topology_set_components)(found, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (WEFT_HWLOC(topology_load)(found) == 0) return found;
  WEFT_HWLOC(topology_destroy)(found);
  return nullptr;
}

Result<> load_topology() {
  const std::lock_guard lock(loading);
  if (!library) library = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (!library) return fail(MPI_ERR_OTHER, "cannot load hwloc: {}", dlerror());
  if (!topology) topology = adopt_from_launcher();
  if (!topology) topology = discover();
  if (!topology) return fail(MPI_ERR_OTHER, "hwloc cannot discover this node's hardware: {}", std::strerror(errno));
  return {};
}

int instance_holding(hwloc_const_cpuset_t binding, int depth) {
  const auto object_at = WEFT_HWLOC(get_obj_by_depth);
  const auto is_included = WEFT_HWLOC(bitmap_isincluded);
  for (int index = 0; hwloc_obj_t object = object_at(topology, depth, index); ++index) {
    if (is_included(binding, object->cpuset)) return index;
  }
  return -1;
}

}  // namespace

Result<std::vector<HardwareLevel>> hardware_levels() {
  WEFT_TRY(load_topology());
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> binding(WEFT_HWLOC(bitmap_alloc)(),
                                                                          WEFT_HWLOC(bitmap_free));
  if (!binding || WEFT_HWLOC(get_cpubind)(topology, binding.get(), HWLOC_CPUBIND_PROCESS) != 0) {
    return fail(MPI_ERR_OTHER, "cannot read this process's CPU binding: {}", std::strerror(errno));
  }
  // A mask may name CPUs that are offline.
  WEFT_HWLOC(bitmap_and)(binding.get(), binding.get(), WEFT_HWLOC(topology_get_topology_cpuset)(topology));

  std::vector<HardwareLevel> levels;
  for (const hwloc_obj_type_t type : level_types) {
    const int depth = WEFT_HWLOC(get_type_depth)(topology, type);
    if (depth == HWLOC_TYPE_DEPTH_UNKNOWN || depth == HWLOC_TYPE_DEPTH_MULTIPLE) continue;
    levels.push_back({WEFT_HWLOC(obj_type_string)(type), instance_holding(binding.get(), depth)});
  }
  return levels;
}

Result<std::vector<Processor>> processors() {
  WEFT_TRY(load_topology());
  const auto object_at = WEFT_HWLOC(get_obj_by_depth);
  const int depth = WEFT_HWLOC(get_type_depth)(topology, HWLOC_OBJ_PU);
  std::vector<Processor> all;
  while (hwloc_obj_t thread = object_at(topology, depth, all.size())) {
    Processor& processor = all.emplace_back(0, static_cast<int>(thread->logical_index), thread->os_index);
    for (hwloc_obj_t above = thread->parent; above != nullptr; above = above->parent) {
      if (above->type == HWLOC_OBJ_CORE) processor.core = static_cast<int>(above->logical_index);
      if (above->type == HWLOC_OBJ_PACKAGE) processor.package = static_cast<int>(above->logical_index);
    }
  }
  return all;
}

}  // namespace weft
