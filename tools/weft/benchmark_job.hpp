// Runs the benchmark program as a job, and reads what it has measured.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernel/error/result.hpp"

namespace weft::tools {

using Command = std::vector<std::string>;

struct Measurement {
  std::string name;
  std::int64_t size = 0;
  double value = 0;
  std::string unit;
};

// The program's own arguments are still to be added. An empty launcher or program is this installation's.
Command benchmark_command(const std::string& launcher, int ranks, const Command& flags,
                          const std::string& program = {});

// Hands over each measurement as it comes. All other output goes to the standard error.
Result<> run_benchmark_job(Command command, const std::function<void(const Measurement&)>& take);

}  // namespace weft::tools
