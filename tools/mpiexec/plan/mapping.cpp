#include "tools/mpiexec/plan/mapping.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <set>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {
namespace {

constexpr long most_ranks = 1 << 16;  // on one host; it keeps a slip of the finger from exhausting the machine
constexpr std::size_t longest_spare_list = 64 << 10;  // it goes into a variable

void check_count(long ranks, long hosts) {
  if (ranks > std::min<long>(hosts * most_ranks, INT_MAX)) {
    reject_usage("cannot start {} ranks: one host takes at most {}", ranks, most_ranks);
  }
}

bool is_counted(const HostList& list) {
  std::set<std::string> names;
  return std::ranges::any_of(
      list, [&](const HostEntry& entry) { return entry.slots || !names.insert(lower_case(entry.name)).second; });
}

// A name without a count takes the slots that the common list has for it.
HostList with_common_slots(HostList own, const HostList& common) {
  std::map<std::string, int> slots;
  for (const HostEntry& entry : common) {
    if (entry.slots) slots[lower_case(entry.name)] += *entry.slots;
  }
  if (is_counted(own)) return own;
  for (HostEntry& entry : own) {
    if (const auto found = slots.find(lower_case(entry.name)); found != slots.end()) entry.slots = found->second;
  }
  return own;
}

template <class Turns>
long sum_of(const Turns& turns) {
  return std::accumulate(turns.begin(), turns.end(), 0L, [](long sum, const auto& turn) { return sum + turn.ranks; });
}

// One turn for each host, where its first was.
template <class Turns>
Turns merged(const Turns& turns) {
  Turns result;
  std::map<int, std::size_t> places;
  for (const auto& turn : turns) {
    const auto [place, is_new] = places.emplace(turn.host, result.size());
    is_new ? result.push_back(turn) : void(result[place->second].ranks += turn.ranks);
  }
  return result;
}

}  // namespace

Mapping::Mapping(const Options& options, const HostList& common)
    : options_(options), ranks_per_host_(options.ranks_per_host) {
  const PlacementRule& rule = options.placement;
  if (rule.ranks_per_object && rule.map_by == HWLOC_OBJ_MACHINE) ranks_per_host_ = rule.ranks_per_object;
  const std::string in_slurm = first_variable({"SLURMD_NODENAME"});
  hosts_.push_back({in_slurm.empty() ? host_name() : in_slurm});

  // In a file, a host without a count has a slot for each core. On the command line it has one, unless it is alone.
  const auto add_listed = [&](const HostList& list) { add_pool(list, list.size() > 1 || is_counted(list)); };
  std::optional<int> common_pool;
  for (const Application& application : options.applications) {
    if (!application.hosts && common_pool) {
      pool_of_.push_back(*common_pool);
      continue;
    }
    if (!application.hosts || (pools_.empty() && common.empty())) common_pool = pools_.size();
    pool_of_.push_back(pools_.size());
    if (application.hosts) {
      add_listed(with_common_slots(parse_host_list(*application.hosts), common));
    } else if (options.host_list) {
      add_listed(common);
    } else {
      add_pool(common.empty() ? HostList{{"localhost"}} : common, is_counted(common));
    }
  }

  const bool sized_by_cores = options.applications.size() == 1 && !options.applications[0].ranks && !pools_[0].counted;
  wants_seats_ =
      !ranks_per_host_ && (sized_by_cores || rule.ranks_per_object || (rule.cpus_per_rank && hosts_.size() > 1));
  std::vector<int> ends;
  const std::vector<long> used = wants_seats_ ? capacities({}) : totals(deal_all({}, ends));
  may_use_this_host_ = used[0] > 0;
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    if (index > 0 && used[index] == 0) continue;
    hosts_[index].agent = agents_.size();
    agents_.push_back(hosts_[index].name);
  }
}

int Mapping::index_of(const std::string& name) {
  const auto [entry, is_new] = indices_.try_emplace(lower_case(name), 0);
  if (is_new && !is_this_host(name)) {
    entry->second = hosts_.size();
    hosts_.push_back({name});
  }
  return entry->second;
}

void Mapping::add_pool(const HostList& list, bool counted) {
  Pool pool{.counted = counted || ranks_per_host_};
  for (const HostEntry& entry : list) {
    if (entry.slots == 0) continue;
    const int index = index_of(entry.name);
    pool.slots.push_back({index, entry.slots.value_or(1)});
    hosts_[index].most_slots += entry.most_slots.value_or(INT_MAX);
  }
  if (pool.slots.empty()) reject_usage("none of the hosts has a slot");
  if (ranks_per_host_ || options_.placement.ranks_per_object) pool.slots = merged(pool.slots);
  for (Turn& turn : pool.slots) turn.ranks = ranks_per_host_.value_or(turn.ranks);
  pools_.push_back(std::move(pool));
}

std::vector<Mapping::Turn> Mapping::slots_of(const Pool& pool, const Facts& facts) const {
  if (!wants_seats_ || facts.empty()) return pool.slots;
  std::vector<Turn> slots = merged(pool.slots);
  for (Turn& turn : slots) {
    const long seats = facts.at(hosts_[turn.host].agent).seats;
    turn.ranks = pool.counted && !options_.placement.ranks_per_object ? std::min(turn.ranks, seats) : seats;
  }
  return slots;
}

// With more ranks than slots, every host is filled again as often as it takes, but keeps its ranks together.
std::vector<Mapping::Turn> Mapping::deal(std::vector<Turn> slots, long ranks) const {
  check_count(ranks, std::ssize(slots));
  if (options_.placement.by_host) slots = merged(slots);
  std::vector<Turn> turns;
  if (options_.placement.by_host && slots.size() > 1) {
    std::vector<Turn> free;
    while (std::ssize(turns) < ranks) {
      std::erase_if(free, [](Turn& turn) { return --turn.ranks == 0; });
      if (free.empty()) free = slots;
      for (const Turn& turn : free) turns.push_back({turn.host, 1});
    }
    turns.resize(ranks);
    return turns;
  }
  const long rounds = ranks / sum_of(slots);
  long rest = ranks % sum_of(slots);
  for (const Turn& turn : slots) {
    const long extra = std::min(rest, turn.ranks);
    rest -= extra;
    if (rounds > 0 || extra > 0) turns.push_back({turn.host, rounds * turn.ranks + extra});
  }
  return turns;
}

std::vector<Mapping::Turn> Mapping::deal_all(const Facts& facts, std::vector<int>& ends) const {
  std::vector<long> sizes;
  std::vector<long> demands(pools_.size());
  for (const Application& application : options_.applications) {
    const long usual = options_.applications.size() > 1 ? 1 : sum_of(slots_of(pools_[0], facts));
    sizes.push_back(application.ranks ? *application.ranks : usual);
    demands[pool_of_[sizes.size() - 1]] += sizes.back();
  }
  check_count(std::reduce(sizes.begin(), sizes.end()), std::ssize(hosts_));
  std::vector<std::vector<Turn>> supplies;  // by pool, with the next turn last
  for (const Pool& pool : pools_) {
    std::ranges::reverse(supplies.emplace_back(deal(slots_of(pool, facts), demands[supplies.size()])));
  }
  std::vector<Turn> turns;
  for (const long size : sizes) {
    std::vector<Turn>& supply = supplies[pool_of_[ends.size()]];
    for (long left = size; left > 0; left -= turns.back().ranks) {
      turns.push_back({supply.back().host, std::min(left, supply.back().ranks)});
      supply.back().ranks -= turns.back().ranks;
      if (supply.back().ranks == 0) supply.pop_back();
    }
    ends.push_back((ends.empty() ? 0 : ends.back()) + size);
  }
  return turns;
}

std::vector<long> Mapping::totals(const std::vector<Turn>& turns) const {
  std::vector<long> ranks(hosts_.size());
  for (const Turn& turn : turns) ranks[turn.host] += turn.ranks;
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    check_count(ranks[index], 1);
    if (const Host& host = hosts_[index]; ranks[index] > host.most_slots) {
      reject_usage("{} would get {} ranks, but has max_slots={}", host.name, ranks[index], host.most_slots);
    }
  }
  return ranks;
}

// Each host's slots, or its hardware threads if it was given no count.
std::vector<long> Mapping::capacities(const Facts& facts) const {
  std::vector<long> slots(hosts_.size());
  for (const Pool& pool : pools_) {
    for (const Turn& turn : merged(pool.slots)) {
      const auto known = facts.find(hosts_[turn.host].agent);
      slots[turn.host] =
          std::max<long>(slots[turn.host], pool.counted || known == facts.end() ? turn.ranks : known->second.threads);
    }
  }
  return slots;
}

std::string Mapping::describe_spare(const std::vector<long>& capacities, const std::vector<long>& used) const {
  const bool any_spare = !std::ranges::equal(capacities, used, std::less_equal());
  std::string list;
  for (std::size_t index = 0; index < hosts_.size() && list.size() < longest_spare_list; ++index) {
    const std::string& name = hosts_[index].name;
    const long slots = capacities[index] - (any_spare ? used[index] : 0);
    if (slots <= 0) continue;
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",",
                        name.find(':') == std::string::npos ? name : "[" + name + "]", slots);
  }
  return list;
}

JobShape Mapping::shape(const Facts& facts) const {
  JobShape shape;
  const std::vector<Turn> turns = deal_all(facts, shape.application_ends);
  const std::vector<long> used = totals(turns);
  DistributionBuilder builder;
  for (const Turn& turn : turns) builder.add(turn.host, turn.ranks);
  shape.blocks = builder.finish();
  for (const Turn& turn : merged(turns)) shape.hosts.push_back(hosts_[turn.host].agent);

  const std::vector<long> slots = capacities(facts);
  const int all_slots = std::min<long>(std::reduce(slots.begin(), slots.end()), INT_MAX);
  shape.universe_size = std::max(shape.size(), options_.universe_size.value_or(all_slots));
  if (hosts_.size() > 1) shape.spare_hosts = describe_spare(slots, used);
  return shape;
}

}  // namespace weft::launch
