#include "tools/mpiexec/plan/allocation.hpp"

#include <algorithm>
#include <cstdlib>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

// A rank or a task has only its own host to give, unless it is an interactive shell.
bool is_part_of_a_job() {
  return std::getenv(agent_variable) || (std::getenv("SLURM_STEP_NUM_TASKS") && !std::getenv("SLURM_PTY_PORT"));
}

HostList slurm_hosts(const std::string& nodes) {
  HostList list = parse_host_list(nodes);
  // Within an interactive step, the tasks are the step's.
  for (const char* name : {"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"}) {
    if (const std::string counts = first_variable({name}); !counts.empty() && assign_slurm_counts(list, counts)) {
      return list;
    }
  }
  reject_usage("neither SLURM_TASKS_PER_NODE nor SLURM_JOB_CPUS_PER_NODE has a count for each node of \"{}\"", nodes);
}

HostList lsf_hosts(const std::string& pairs) {
  const std::vector<std::string> words = words_of(pairs);
  if (words.size() % 2 != 0) reject_usage("LSB_MCPU_HOSTS needs a count after each host, but is \"{}\"", pairs);
  HostList list;
  for (std::size_t at = 0; at < words.size(); at += 2)
    list.push_back(parse_host_list(words[at] + ":" + words[at + 1])[0]);
  return list;
}

HostList with_slots(HostList list, int slots) {
  for (HostEntry& entry : list) entry.slots = entry.slots.value_or(slots);
  return list;
}

HostList read_file(const std::string& path, const Options& options) {
  HostList list = parse_host_file(path);
  const std::string usual = options.foreign({"OMPI_MCA_orte_set_default_slots", "I_MPI_PERHOST"});
  // These also take words, such as "cores", which ask for what happens anyway.
  const int slots = std::atoi(usual.c_str());
  return slots > 0 ? with_slots(std::move(list), slots) : list;
}

}  // namespace

bool assign_slurm_counts(HostList& nodes, const std::string& counts) {
  std::size_t next = 0;
  for (const std::string& item : split(counts, ',')) {
    const std::size_t open = item.ends_with(')') ? item.find("(x") : std::string::npos;
    const int slots = parse_count(item.substr(0, open), "Slurm's count for a node", 0);
    const std::size_t repeats =
        open == std::string::npos ? 1
                                  : parse_count(item.substr(open + 2, item.size() - open - 3), "Slurm's repeat count");
    if (next + repeats > nodes.size()) return false;
    for (const std::size_t end = next + repeats; next < end; ++next) nodes[next].slots = slots;
  }
  return next == nodes.size();
}

HostList find_hosts(const Options& options) {
  if (options.host_list) return parse_host_list(*options.host_list);
  if (options.host_file) return read_file(*options.host_file, options);
  if (is_part_of_a_job()) return {};
  const std::string file = options.foreign(
      {"OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE"});
  if (!file.empty()) return read_file(file, options);
  if (const std::string nodes = first_variable({"SLURM_JOB_NODELIST"}); !nodes.empty()) return slurm_hosts(nodes);
  if (const std::string pairs = first_variable({"LSB_MCPU_HOSTS"}); !pairs.empty()) return lsf_hosts(pairs);
  const std::string node_file = first_variable({"PBS_NODEFILE", "PE_HOSTFILE"});
  return node_file.empty() ? HostList{} : with_slots(parse_host_file(node_file), 1);
}

}  // namespace weft::launch
