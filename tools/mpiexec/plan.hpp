// Plan is everything about a job that is decided before its first rank starts.
#pragma once

#include <vector>

#include "tools/mpiexec/hardware.hpp"
#include "tools/mpiexec/program.hpp"

namespace weft::launch {

class Plan {
 public:
  // Throws a Failure if the job cannot run.
  explicit Plan(const Options& options);

  int size() const { return ends_.back(); }
  int universe_size() const { return universe_size_; }
  int application_of(int rank) const;
  const Program& program_of(int rank) const { return programs_[application_of(rank)]; }
  // The affinity mask to give the rank; empty if it keeps the inherited one.
  std::vector<unsigned long> cpus_of(int rank) const;
  // A line for each rank.
  std::string describe_bindings() const;

  // Whether the ranks cannot all run at once, for want of CPUs or of CPU time.
  bool crowded();
  Hardware& hardware() { return hardware_; }

 private:
  std::vector<Program> programs_;  // first, since loading the topology changes the environment
  Hardware hardware_;
  std::vector<int> ends_;  // for each program, one more than its last rank
  int universe_size_;
  std::vector<CpuSet> bindings_;
  std::optional<bool> crowded_;
};

}  // namespace weft::launch
