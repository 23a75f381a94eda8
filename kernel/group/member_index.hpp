// MemberIndex finds processes among Members. Its size follows their runs.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernel/group/members.hpp"

namespace weft {

class MemberIndex {
 public:
  MemberIndex() = default;
  explicit MemberIndex(const Members& members);

  struct Finding {
    std::optional<int> place;
    // At least so many processes, from this one on in steps of the stride, are all members or are all none.
    int alike;
  };
  // A binary search for each stride that the longer runs have.
  Finding find(ProcessName process, int stride = 1) const;

 private:
  // The runs whose ranks lie equally far apart, by job, by remainder and by lowest rank. Those of one job and
  // remainder cannot overlap.
  struct Family {
    Finding find(ProcessName process, int stride) const;

    int spacing;
    std::vector<Run> runs;
  };

  std::vector<Family> families_;
};

}  // namespace weft
