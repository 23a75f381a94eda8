// Mapping decides which hosts a job uses, and which ranks each of them runs.
#pragma once

#include <map>

#include "tools/mpiexec/members/census.hpp"
#include "tools/mpiexec/plan/hosts.hpp"
#include "tools/mpiexec/plan/options.hpp"

namespace weft::launch {

class Mapping {
 public:
  using Facts = std::map<int, HostFacts>;

  // `common` is for the programs that name no hosts of their own. Throws a Failure if the job cannot run.
  Mapping(const Options& options, const HostList& common);

  // The names of those that need an agent, by its number. This host is the first, even if it has no rank.
  const std::vector<std::string>& hosts() const { return agents_; }
  // Whether the answer depends on how many ranks each host's CPUs hold.
  bool wants_seats() const { return wants_seats_; }
  bool may_use_this_host() const { return may_use_this_host_; }
  // Throws a Failure if a host would get more than it takes.
  JobShape shape(const Facts& facts) const;

 private:
  struct Host {
    std::string name;
    int agent = -1;
    long most_slots = 0;
  };
  // Some ranks, or slots for them.
  struct Turn {
    int host;  // in hosts_
    long ranks;
  };
  // The hosts that some programs share.
  struct Pool {
    std::vector<Turn> slots;
    bool counted = true;  // otherwise nobody has said how many slots they have, and each counts as one
  };

  int index_of(const std::string& name);
  void add_pool(const HostList& list, bool counted);
  std::vector<Turn> slots_of(const Pool& pool, const Facts& facts) const;
  std::vector<Turn> deal(std::vector<Turn> slots, long ranks) const;
  // The turns of all ranks in order. It also gives each program's end.
  std::vector<Turn> deal_all(const Facts& facts, std::vector<int>& ends) const;
  std::vector<long> totals(const std::vector<Turn>& turns) const;
  std::vector<long> capacities(const Facts& facts) const;
  std::string describe_spare(const std::vector<long>& capacities, const std::vector<long>& used) const;

  const Options& options_;
  std::optional<int> ranks_per_host_;
  std::vector<Host> hosts_;
  std::map<std::string, int> indices_;  // by name, in lower case
  std::vector<Pool> pools_;
  std::vector<int> pool_of_;  // by program
  std::vector<std::string> agents_;
  bool wants_seats_ = false;
  bool may_use_this_host_ = false;
};

}  // namespace weft::launch
