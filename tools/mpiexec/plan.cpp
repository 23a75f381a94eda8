#include "tools/mpiexec/plan.hpp"

#include <algorithm>

#include "tools/mpiexec/cpu_quota.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/hosts.hpp"
#include "tools/mpiexec/placement.hpp"

namespace weft::launch {
namespace {

constexpr long most_ranks = 1 << 16;  // on one host; it keeps a slip of the finger from exhausting the machine

std::vector<Program> prepare_programs(const Options& options) {
  std::vector<Program> programs;
  programs.reserve(options.applications.size());
  for (const Application& application : options.applications) programs.push_back(prepare_program(application, options));
  return programs;
}

int default_ranks(const Options& options, Hardware& hardware) {
  if (options.applications.size() > 1) return 1;
  return options.slots ? *options.slots : ranks_that_fit(options.placement, hardware);
}

}  // namespace

Plan::Plan(const Options& options) : programs_(prepare_programs(options)) {
  long size = 0;
  for (const Application& application : options.applications) {
    size += application.ranks ? *application.ranks : default_ranks(options, hardware_);
    if (size > most_ranks) reject_usage("cannot start {} ranks: one host takes at most {}", size, most_ranks);
    ends_.push_back(size);
  }
  universe_size_ = std::max<int>(size, options.universe_size.value_or(options.slots.value_or(hardware_.mask().size())));
  bindings_ = place_ranks(size, options.placement, hardware_);
}

int Plan::application_of(int rank) const { return std::ranges::upper_bound(ends_, rank) - ends_.begin(); }

std::vector<unsigned long> Plan::cpus_of(int rank) const {
  if (bindings_.empty() || !hardware_.is_real()) return {};
  return bindings_[rank].words();
}

std::string Plan::describe_bindings() const {
  std::string text;
  for (int rank = 0; rank < size(); ++rank) {
    text += fmt::format("mpiexec: rank {} on {} is {} CPUs {}\n", rank, host_name(),
                        bindings_.empty() ? "not bound, and may use" : "bound to",
                        (bindings_.empty() ? hardware_.mask() : bindings_[rank]).text());
  }
  return text;
}

bool Plan::crowded() {
  if (!crowded_) crowded_ = size() > hardware_.mask().size() || overloads_cpus(bindings_) || size() > cpu_quota();
  return *crowded_;
}

}  // namespace weft::launch
