// Plan is everything about this host's ranks that is decided before the first starts. They are named by their index
// here.
#pragma once

#include <map>
#include <vector>

#include "tools/mpiexec/plan/hardware.hpp"
#include "tools/mpiexec/plan/job_shape.hpp"
#include "tools/mpiexec/plan/program.hpp"

namespace weft::launch {

class Plan {
 public:
  // Throws a Failure if they cannot run.
  Plan(const Options& options, const JobShape& shape, int host, Hardware& hardware);

  const std::vector<int>& ranks() const { return ranks_; }
  int size() const { return static_cast<int>(ranks_.size()); }
  const Program& program_of(int index) const { return programs_.at(shape_.application_of(ranks_[index])); }
  // Those that tell a rank its place, under Weft's names and those of Open MPI and Hydra.
  Variables variables_of(int index, const std::string& agent_address) const;
  // The affinity mask to give the rank; empty if it keeps the inherited one.
  std::vector<unsigned long> cpus_of(int index) const;
  // A line for each rank.
  std::string describe_bindings() const;

  // Whether the ranks cannot all run at once, for want of CPUs or of CPU time.
  bool crowded();

 private:
  const JobShape& shape_;
  Hardware& hardware_;
  std::vector<int> ranks_;
  std::map<int, Program> programs_;  // only those that run here
  std::vector<CpuSet> bindings_;
  std::optional<bool> crowded_;
};

}  // namespace weft::launch
