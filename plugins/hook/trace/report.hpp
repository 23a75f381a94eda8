// Report brings the ranks' recordings to rank 0, which alone writes files. It asks for one piece at a time, so the
// ranks need no shared file system, and none holds more than a piece in memory.
#pragma once

#include <optional>

#include "plugins/hook/output.hpp"
#include "plugins/hook/trace/clocks.hpp"
#include "plugins/hook/trace/picture.hpp"

namespace weft::trace {

class Report {
 public:
  // `whole` says whether it will be of all ranks. If not, it has no picture.
  Report(const std::string& stem, int ranks, bool whole);

  // Of a file; empty if there is none.
  std::string failure() const;
  // These two tell the user of what has been collected. The second is empty if nothing is missing.
  std::string files() const;
  std::string gaps() const;
  // Rank 0's part, for its own recording and all others.
  void collect(const Talk& talk, const weft_hook_process& process, Recording own,
               const std::vector<ClockCorrection>& clocks_of_nodes);

 private:
  void take(Topic topic, std::string_view piece);
  bool hear(const Talk& talk, std::int32_t rank, const ClockCorrection& clock);

  hook::Output timeline_;
  hook::Output table_;
  std::optional<hook::Output> drawing_;
  Picture picture_;
  std::string first_gap_;
  int ranks_with_gaps_ = 0;
};

// The part of the other ranks.
void contribute(const Talk& talk, const weft_hook_process& process, Recording recording);

}  // namespace weft::trace
