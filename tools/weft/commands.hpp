// The subcommands of `weft`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/error/result.hpp"

namespace weft::tools {

enum class Format { text, json };

Result<> show_info(Format format);

// Fails if a NAME=VALUE, a settings file or a variable is one that a job would refuse.
Result<> check_settings(const std::vector<std::string>& assignments);

Result<> list_jobs(Format format);
// `process` is mpiexec or any process of its job.
Result<> show_status(int process, Format format);
// Who waits for whom.
Result<> explain_waits(int process, Format format);

struct TopOptions {
  double interval = 1;       // in seconds
  std::optional<int> count;  // of frames to print, where 0 means until the job ends
};

Result<> show_top(int process, const TopOptions& options, Format format);

struct SwapOptions {
  std::string request;
  double seconds = 10;  // that the ranks get to answer
};

Result<> swap_plugin(int process, const SwapOptions& options, Format format);

struct BenchOptions {
  std::vector<std::string> names;  // none means all
  std::vector<std::string> sizes;  // none means a sweep
  std::vector<int> depths;
  int ranks = 2;
  std::string launcher;  // empty for our own
  std::string program;
};

Result<> run_benchmarks(const BenchOptions& options, Format format);

struct TuneOptions {
  std::vector<std::string> settings;  // none means all that matter on this machine
  int ranks = 0;                      // 0 means one for each CPU
  std::vector<std::string> hosts;     // to measure the network between
  std::string launcher;               // empty for our own
  std::string output;                 // empty for the user's tuned.toml
  bool dry_run = false;
};

Result<> tune(const TuneOptions& options);

}  // namespace weft::tools
