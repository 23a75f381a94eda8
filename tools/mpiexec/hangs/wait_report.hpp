// WaitReport says who waits for whom. Ranks at the same place in the program are one group, and those of a group that
// wait for the same are one party.
#pragma once

#include "tools/mpiexec/hangs/accounts.hpp"
#include "tools/mpiexec/hangs/source_lines.hpp"

namespace weft::launch {

struct WaitReport {
  struct Party {
    std::vector<int> ranks;
    const Wait* wait;        // that of the first
    const Account* account;  // likewise; null unless this is the first wait in it
  };

  struct Group {
    // "waiting", "polling", "outside", "silent", "starting", "finalized" or "ended"
    std::string_view state;
    std::string call;
    std::vector<SourceLine> stack;
    std::vector<int> ranks;
    double seconds = 0;  // the least
    std::vector<Party> parties;
  };

  struct Doubt {
    std::string_view name;
    std::string_view text;
    std::vector<int> ranks;  // none if it is the job's
  };

  // The findings must outlive it. It takes at most `limit` to look up source lines.
  WaitReport(const Findings& findings, Seconds limit);

  // No more than a few screens, however large the job. It does not end in a line break.
  std::string text() const;

  const Findings& findings;
  Accounts accounts;
  std::vector<int> cycle;
  std::vector<Group> groups;  // the likeliest culprits first
  std::vector<NearMiss> near_misses;
  std::vector<Doubt> doubts;  // if all ranks wait
};

// That an agent gives to looking up source lines. It does nothing else meanwhile.
constexpr Seconds agents_time_for_lines{3};

// The call that one rank's account tells of, as "MPI_Recv at solver.c:41 in main". Empty if it tells of none.
std::string name_call_site(std::string_view account);

}  // namespace weft::launch
