// The forms in which `weft top` shows a job's rates.
#pragma once

#include "tools/weft/job_rates.hpp"
#include "tools/weft/screen.hpp"

namespace weft::tools {

// With every rank.
std::string as_text(pid_t job, const JobRates& rates);
// On one line.
std::string as_json(pid_t job, const JobRates& rates);

// The part that fits a screen, as its user has chosen it.
class TopView {
 public:
  // Says whether to go on.
  bool take_keys(std::string_view keys);
  std::vector<Line> lines(pid_t job, const JobRates& rates, Screen::Size size);

 private:
  std::optional<bool> by_share_;  // at first, only if the ranks do not all fit
  int first_ = 0;
  int page_ = 1;
};

}  // namespace weft::tools
