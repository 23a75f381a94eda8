#include "tools/mpiexec/plan/plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/plan/abi.hpp"
#include "tools/mpiexec/plan/placement.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {

Plan::Plan(const Options& options, const JobShape& shape, int host, Hardware& hardware)
    : shape_(shape), hardware_(hardware), ranks_(shape.ranks_on(host)) {
  for (const int rank : ranks_) {
    const int application = shape.application_of(rank);
    if (programs_.contains(application)) continue;
    arrange_abi(programs_[application] = prepare_program(options.applications[application], options));
  }
  if (!ranks_.empty()) bindings_ = place_ranks(size(), options.placement, hardware_);
}

Variables Plan::variables_of(int index, const std::string& agent_address) const {
  Variables variables{{agent_variable, fmt::format("{}@{}", ranks_[index], agent_address)}};
  if (!shape_.spare_hosts.empty()) variables[spare_hosts_variable] = shape_.spare_hosts;
  const auto set = [&](std::initializer_list<const char*> names, int value) {
    for (const char* name : names) variables[name] = std::to_string(value);
  };
  // A bad value is the rank's to report.
  const Variables& environment = program_of(index).environment;
  const int split_host =
      environment.contains("WEFT_SPLIT_HOST") ? std::atoi(environment.at("WEFT_SPLIT_HOST").c_str()) : 0;
  const int ranks_per_node = split_host > 0 ? split_host : size();
  const int local_rank = index % ranks_per_node;
  set({"OMPI_UNIVERSE_SIZE"}, shape_.universe_size);
  set({"OMPI_COMM_WORLD_RANK", "PMI_RANK"}, ranks_[index]);
  set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}, shape_.size());
  set({"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID"}, local_rank);
  set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}, std::min(ranks_per_node, size() - (index - local_rank)));
  return variables;
}

std::vector<unsigned long> Plan::cpus_of(int index) const {
  if (bindings_.empty() || !hardware_.is_real()) return {};
  return bindings_[index].words();
}

std::string Plan::describe_bindings() const {
  std::string text;
  for (int index = 0; index < size(); ++index) {
    text += fmt::format("mpiexec: rank {} on {} is {} CPUs {}\n", ranks_[index], host_name(),
                        bindings_.empty() ? "not bound, and may use" : "bound to",
                        (bindings_.empty() ? hardware_.mask() : bindings_[index]).text());
  }
  return text;
}

bool Plan::crowded() {
  if (!crowded_) crowded_ = overloads_cpus(bindings_) || !hardware_.runs_at_once(size());
  return *crowded_;
}

}  // namespace weft::launch
