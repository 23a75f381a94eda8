#include "tools/mpiexec/plan/placement.hpp"

#include <algorithm>
#include <climits>
#include <map>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {
namespace {

// The CPUs of one object that ranks are dealt to.
using Domain = std::vector<CpuSet>;

// What one rank occupies: a core, or a hardware thread.
hwloc_obj_type_t cpu_type(const PlacementRule& rule) {
  const bool threads = rule.threads_are_cpus || rule.map_by == HWLOC_OBJ_PU || rule.bind_to == HWLOC_OBJ_PU;
  return threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE;
}

std::vector<Domain> domains_of(hwloc_obj_type_t type, const std::vector<CpuSet>& cpus, Hardware& hardware) {
  std::vector<Domain> domains;
  for (const CpuSet& object : hardware.objects(type)) {
    std::ranges::copy_if(cpus, std::back_inserter(domains.emplace_back()),
                         [&](const CpuSet& cpu) { return cpu.intersects(object); });
  }
  return domains;
}

std::vector<Domain> domains_for(const PlacementRule& rule, Hardware& hardware) {
  const std::vector<CpuSet> cpus = hardware.objects(cpu_type(rule));
  const int width = rule.cpus_per_rank.value_or(1);
  if (width > std::ssize(cpus)) {
    reject_usage("each rank is to have {} CPUs, but the job may use only {} on {}", width, cpus.size(), host_name());
  }
  std::vector<Domain> domains =
      domains_of(rule.map_by.value_or(rule.bind_to.value_or(HWLOC_OBJ_MACHINE)), cpus, hardware);
  std::erase_if(domains, [&](const Domain& domain) { return std::ssize(domain) < width; });
  // Ranks that are wider than the objects take consecutive CPUs.
  if (domains.empty()) domains.push_back(cpus);
  return domains;
}

// The CPUs that each rank occupies. Domains take turns, and a full one is passed over until all are full.
std::vector<CpuSet> seat_ranks(int ranks, const PlacementRule& rule, const std::vector<Domain>& domains) {
  const std::size_t width = rule.cpus_per_rank.value_or(1);
  const std::size_t per_turn = rule.ranks_per_object.value_or(1);
  const std::size_t most_seats = std::ranges::max(domains, {}, &Domain::size).size() / width;
  std::vector<CpuSet> seats;
  for (std::size_t turn = 0; std::ssize(seats) < ranks; ++turn) {
    const Domain& domain = domains[turn % domains.size()];
    const std::size_t round = turn / domains.size();
    const std::size_t first = rule.ranks_per_object ? round * per_turn : round % most_seats;
    const std::size_t capacity = domain.size() / width;
    if (!rule.ranks_per_object && first >= capacity) continue;
    for (std::size_t seat = first; seat < first + per_turn && std::ssize(seats) < ranks; ++seat) {
      CpuSet& cpus = seats.emplace_back();
      for (std::size_t cpu = 0; cpu < width; ++cpu) cpus.add(domain[seat % capacity * width + cpu]);
    }
  }
  return seats;
}

std::vector<CpuSet> place_as_asked(int ranks, const PlacementRule& rule, Hardware& hardware) {
  std::vector<CpuSet> bindings = seat_ranks(ranks, rule, domains_for(rule, hardware));
  const std::vector<CpuSet> objects = hardware.objects(rule.bind_to         ? *rule.bind_to
                                                       : rule.cpus_per_rank ? cpu_type(rule)
                                                                            : *rule.map_by);
  for (CpuSet& binding : bindings) {
    for (const CpuSet& object : objects) {
      if (object.intersects(binding)) binding.add(object);
    }
  }
  return bindings;
}

}  // namespace

int ranks_that_fit(const PlacementRule& rule, Hardware& hardware) {
  if (rule.ranks_per_object) {
    return std::min<long>(*rule.ranks_per_object * std::ssize(hardware.objects(*rule.map_by)), INT_MAX);
  }
  int seats = 0;
  for (const Domain& domain : domains_for(rule, hardware)) seats += domain.size() / rule.cpus_per_rank.value_or(1);
  return seats;
}

std::vector<CpuSet> place_ranks(int ranks, const PlacementRule& rule, Hardware& hardware) {
  if (rule.never_bind) return {};
  if (rule.asks_for_binding()) return place_as_asked(ranks, rule, hardware);
  // A smaller job stays unbound so that two such jobs do not pick the same cores, and a larger one so that the
  // scheduler can move a busy rank to a core whose ranks all wait. Binding such a job gained at most a fifth on
  // collectives, and doubled the time of uneven work.
  if (ranks == 1) return {};
  if (ranks == hardware.mask().size()) return hardware.threads();
  if (hardware.has_cores(ranks)) return hardware.objects(HWLOC_OBJ_CORE);
  return {};
}

bool overloads_cpus(const std::vector<CpuSet>& bindings) {
  std::map<std::vector<unsigned long>, int> sharers;
  return std::ranges::any_of(bindings, [&](const CpuSet& cpus) { return ++sharers[cpus.words()] > cpus.size(); });
}

}  // namespace weft::launch
