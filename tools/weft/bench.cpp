#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <sstream>

#include "ipc/descriptor.hpp"
#include "kernel/control/setting.hpp"
#include "kernel/control/words.hpp"
#include "tools/location/location.hpp"
#include "tools/weft/commands.hpp"
#include "tools/weft/json.hpp"

namespace weft::tools {
namespace {

using Command = std::vector<std::string>;

// The program counts in ints, like most that it stands for.
constexpr std::int64_t largest_size = std::int64_t{1} << 30;
constexpr int startup_rounds = 11;

struct Measurement {
  std::string name;
  std::int64_t size = 0;
  double value = 0;
  std::string unit;
};

// Hands over each line of the command's output as it comes.
Result<> run(Command command, const std::function<void(const char*)>& take_line) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail(MPI_ERR_OTHER, "cannot make a pipe: {}", std::strerror(errno));
  const std::unique_ptr<FILE, int (*)(FILE*)> output(fdopen(ends[0], "r"), std::fclose);
  ipc::Descriptor child_end(ends[1]);

  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, child_end.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fail(MPI_ERR_OTHER, "cannot start \"{}\": {}", command[0], std::strerror(error));
  child_end.reset();

  for (std::array<char, 1024> line; std::fgets(line.data(), line.size(), output.get()) != nullptr;)
    take_line(line.data());
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) return fail(MPI_ERR_OTHER, "the benchmark job failed");
  return {};
}

void pass_on(const char* line) { std::fputs(line, stderr); }

Command job_command(const BenchOptions& options) {
  Command command;
  for (const std::string_view word : split(options.launcher, ' ')) {
    if (!word.empty()) command.emplace_back(word);
  }
  if (command.empty()) command.push_back(from_programs("mpiexec"));
  command.insert(command.end(), {"-n", std::to_string(options.ranks),
                                 options.program.empty() ? from_programs(WEFT_PROGRAMS_TO_HELPERS "/weft-benchmark")
                                                         : options.program});
  return command;
}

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
    WEFT_TRY(run(job, pass_on));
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
      if (rows_.empty()) fmt::print("{:<10} {:>6} {:>14}  ({} ranks)\n", "benchmark", "size", "median", ranks_);
      fmt::print("{:<10} {:>6} {:>14.2f}  {}\n", row.name, spell(SettingType::size, row.size), row.value, row.unit);
      std::fflush(stdout);
    }
    rows_.push_back(toml::table{{"name", row.name}, {"size", row.size}, {"value", row.value}, {"unit", row.unit}});
  }

  void add_line(const char* line) {
    Measurement row;
    if (std::istringstream(line) >> row.name >> row.size >> row.value >> row.unit) return add(row);
    pass_on(line);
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
    Command job = job_command(options);
    job.insert(job.end(), arguments.begin(), arguments.end());
    job.insert(job.end(), names.begin(), names.end());
    WEFT_TRY(run(job, [&](const char* line) { report.add_line(line); }));
  }
  if (startup) report.add(WEFT_TRY(measure_startup(job_command(options))));
  report.finish();
  return {};
}

}  // namespace weft::tools
