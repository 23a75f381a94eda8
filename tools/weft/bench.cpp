#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "kernel/control/setting.hpp"
#include "tools/weft/benchmark_job.hpp"
#include "tools/weft/commands.hpp"
#include "tools/weft/json.hpp"

namespace weft::tools {
namespace {

// The program counts in ints, like most that it stands for.
constexpr std::int64_t largest_size = std::int64_t{1} << 30;
constexpr int startup_rounds = 11;

Result<Command> sizes_and_depths(const BenchOptions& options) {
  Command arguments;
  Setting size{"each of --sizes", SettingType::size, 0, largest_size};
  for (const std::string& spelling : options.sizes) {
    WEFT_TRY(size.assign(spelling));
    arguments.insert(arguments.end(), {"--size", std::to_string(size.number)});
  }
  for (const int depth : options.depths) arguments.insert(arguments.end(), {"--depth", std::to_string(depth)});
  return arguments;
}

Result<Measurement> measure_startup(Command job) {
  job.emplace_back("--nothing");
  std::array<double, startup_rounds> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    WEFT_TRY(run_benchmark_job(job, {}));
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return Measurement{"startup", 0, times[startup_rounds / 2], "ms"};
}

class Report {
 public:
  Report(Format format, int ranks) : format_(format), ranks_(ranks) {}

  void add(const Measurement& row) {
    if (format_ == Format::text) {
      if (rows_.empty()) fmt::print("{:<14} {:>6} {:>14}  ({} ranks)\n", "benchmark", "size", "median", ranks_);
      fmt::print("{:<14} {:>6} {:>14.2f}  {}\n", row.name, spell(SettingType::size, row.size), row.value, row.unit);
      std::fflush(stdout);
    }
    rows_.push_back(toml::table{{"name", row.name}, {"size", row.size}, {"value", row.value}, {"unit", row.unit}});
  }

  void finish() const {
    if (format_ == Format::json) print_json(toml::table{{"ranks", ranks_}, {"results", rows_}});
  }

 private:
  Format format_;
  int ranks_;
  toml::array rows_;
};

}  // namespace

Result<> run_benchmarks(const BenchOptions& options, Format format) {
  Command arguments = WEFT_TRY(sizes_and_depths(options));
  Command names = options.names;
  // Start-up is timed from outside the job, and the program does the rest.
  const bool startup = names.empty() || std::erase(names, "startup") != 0;
  Report report(format, options.ranks);
  if (options.names.empty() || !names.empty()) {
    Command job = benchmark_command(options.launcher, options.ranks, {}, options.program);
    job.insert(job.end(), arguments.begin(), arguments.end());
    job.insert(job.end(), names.begin(), names.end());
    WEFT_TRY(run_benchmark_job(job, [&](const Measurement& row) { report.add(row); }));
  }
  if (startup)
    report.add(WEFT_TRY(measure_startup(benchmark_command(options.launcher, options.ranks, {}, options.program))));
  report.finish();
  return {};
}

}  // namespace weft::tools
