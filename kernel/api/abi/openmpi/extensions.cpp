// Open MPI's extensions about the hardware: its split types, and OMPI_Affinity_str.
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <string>

#include "kernel/api/abi/arguments.hpp"
#include "kernel/control/topology.hpp"

namespace weft::abi {
namespace {

using Processors = std::span<const Processor>;

class Binding {
 public:
  Binding() { sched_getaffinity(getpid(), sizeof sets_, sets_); }

  bool operator()(const Processor& processor) const { return CPU_ISSET_S(processor.cpu, sizeof sets_, sets_); }

 private:
  cpu_set_t sets_[8]{};  // Linux has at most 8192 CPUs
};

const Binding at_start;

// Joins the texts, but for empty ones, of each run of processors that have the same `part`.
std::string join(Processors all, int Processor::* part, const char* separator, auto describe) {
  std::string text;
  while (!all.empty()) {
    const auto end = std::ranges::find_if(all, [&](const Processor& other) { return other.*part != all[0].*part; });
    const std::string one = describe(Processors(all.begin(), end));
    text += (text.empty() || one.empty() ? "" : separator) + one;
    all = {end, all.end()};
  }
  return text;
}

// Such as [BB/..][../..].
std::string draw(Processors all, auto is_bound) {
  const auto draw_core = [&](Processors core) {
    std::string marks;
    for (const Processor& processor : core) marks += is_bound(processor) ? 'B' : '.';
    return marks;
  };
  return join(all, &Processor::package, "",
              [&](Processors package) { return "[" + join(package, &Processor::core, "/", draw_core) + "]"; });
}

// Such as socket 0[core 1[hwt 0,1]].
std::string list(Processors all, const Binding& binding) {
  return join(all, &Processor::core, ", ", [&](Processors core) {
    std::string threads;
    for (std::size_t at = 0; at < core.size(); ++at) {
      if (binding(core[at])) threads += fmt::format("{}{}", threads.empty() ? "" : ",", at);
    }
    return threads.empty() ? threads
                           : fmt::format("socket {}[core {}[hwt {}]]", core[0].package, core[0].core, threads);
  });
}

std::string list_hardware(Processors all) {
  return join(all, &Processor::package, "; ", [](Processors package) {
    const int cores = package.back().core - package[0].core + 1;
    const std::size_t threads = package.size() / cores;
    return fmt::format("socket {} has {} core{}, each with {} hwt{}", package[0].package, cores, cores > 1 ? "s" : "",
                       threads, threads > 1 ? "s" : "");
  });
}

void store_text(const std::string& text, char* to) {
  constexpr std::size_t room = 1024;  // OMPI_AFFINITY_STRING_MAX
  to[text.copy(to, room - 1)] = '\0';
}

int describe_affinity(int format, char* given, char* current, char* hardware) {
  enum { as_list, as_drawing };
  if (given == nullptr || current == nullptr || hardware == nullptr) return MPI_ERR_ARG;
  if (format != as_list && format != as_drawing) return MPI_ERR_ARG;
  Result<std::vector<Processor>> found = processors();
  if (!found) return found.error().code;
  const Processors all = *found;
  const auto describe = [&](const Binding& binding, const char* unbound) -> std::string {
    if (std::ranges::all_of(all, std::cref(binding))) return unbound;
    return format == as_drawing ? draw(all, std::cref(binding)) : list(all, binding);
  };
  store_text(describe(at_start, "Open MPI did not bind this process"), given);
  store_text(describe(Binding(), "Not bound (i.e., bound to all processors)"), current);
  store_text(format == as_drawing ? draw(all, [](const Processor&) { return false; }) : list_hardware(all), hardware);
  return MPI_SUCCESS;
}

}  // namespace

extern "C" int OMPI_Affinity_str(int format, char* given, char* current, char* hardware) {
  WEFT_ALLOCATING("OMPI_Affinity_str", describe_affinity(format, given, current, hardware));
}

int amended::Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
  // What OMPI_COMM_TYPE_HWTHREAD to OMPI_COMM_TYPE_CLUSTER name. The last two are all of the hardware.
  constexpr std::array resources{"PU",       "Core",    "L1Cache", "L2Cache", "L3Cache", "Package",
                                 "NUMANode", "Machine", "Machine", "",        ""};
  if (type < 1 || type > std::ssize(resources)) return weft_MPI_Comm_split_type(comm, type, key, info, made);
  const char* const resource = resources[type - 1];
  if (const int code = info == MPI_INFO_NULL ? weft_MPI_Info_create(&info) : weft_MPI_Info_dup(info, &info))
    return code;
  weft_MPI_Info_set(info, "mpi_hw_resource_type", resource);
  const int code = *resource == '\0' ? weft_MPI_Comm_split(comm, 0, key, made)
                                     : weft_MPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_GUIDED, key, info, made);
  weft_MPI_Info_free(&info);
  return code;
}

}  // namespace weft::abi
