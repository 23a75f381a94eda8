#include <CLI/CLI.hpp>
#include <climits>
#include <cstdio>

#include "tools/weft/commands.hpp"
#include "tools/weft/help.hpp"

namespace {

constexpr int most_ranks = 1 << 20;
constexpr int deepest_queue = 1 << 24;

void add_bench_options(CLI::App& command, weft::tools::BenchOptions& options) {
  command
      .add_option("benchmarks", options.names,
                  "latency, rate, bandwidth, halo, matching, barrier, bcast, reduce, allreduce, iallreduce, "
                  "reduce_scatter, scan, gather, scatter, allgather, alltoall or startup. Default: all")
      ->delimiter(',');
  command.add_option("-n,--ranks", options.ranks, "The number of ranks. Default: 2")->check(CLI::Range(2, most_ranks));
  command.add_option("-s,--sizes", options.sizes, "Message sizes, such as 8,4K,1M. Default: a sweep")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--depths", options.depths, "How many receives `matching` keeps posted. Default: a sweep")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, deepest_queue));
  CLI::Option* const program =
      command.add_option("--program", options.program, "share/weft/benchmark.c, as built with another MPI");
  command.add_option("--mpiexec", options.launcher, "That MPI's launcher, with any flags that it needs")
      ->needs(program);
}

void add_tune_options(CLI::App& command, weft::tools::TuneOptions& options) {
  command.add_option("settings", options.settings, "The settings to measure. Default: all that matter here")
      ->delimiter(',');
  command.add_option("-n,--ranks", options.ranks, "The ranks that jobs have on a node. Default: one for each CPU")
      ->check(CLI::Range(2, most_ranks));
  command.add_option("--hosts", options.hosts, "Also measure the network between these, such as node1,node2")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--mpiexec", options.launcher, "The launcher, with any flags that it needs");
  command.add_option("-o,--output", options.output, "The file to write. Default: ~/.config/weft/tuned.toml");
  command.add_flag("--dry-run", options.dry_run, "Measure, but write nothing");
}

void add_top_options(CLI::App& command, weft::tools::TopOptions& options) {
  command.add_option("-i,--interval", options.interval, "The seconds that each frame measures. Default: 1")
      ->check(CLI::Range(0.05, 3600.0));
  command
      .add_option("-n,--count", options.count,
                  "Print so many frames, or with 0 until the job ends. Default: a live view on a terminal, else 1")
      ->check(CLI::Range(0, INT_MAX));
}

}  // namespace

int main(int argc, char** argv) {
  using namespace weft::tools;
  CLI::App app("Inspects, steers and measures Weft, an implementation of MPI.", "weft");
  app.formatter(std::make_shared<Help>());
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1);

  CLI::App* const info = app.add_subcommand("info", "List the plugins and the settings");
  CLI::App* const check = app.add_subcommand("check", "Check the settings files, the environment and any NAME=VALUE");
  CLI::App* const bench = app.add_subcommand("bench", "Measure latency, bandwidth, collectives and start-up");
  CLI::App* const tuning = app.add_subcommand("tune", "Measure the crossover points of collectives, and save them");
  CLI::App* const ps = app.add_subcommand("ps", "List your running jobs");
  CLI::App* const status = app.add_subcommand("status", "Show a job's ranks and their links");
  CLI::App* const swap = app.add_subcommand("swap", "Replace the transport or the collective plugins of a running job");
  CLI::App* const top = app.add_subcommand("top", "Watch a job's time in MPI, its traffic and its slowest rank");
  CLI::App* const why = app.add_subcommand("why", "Show who waits for whom in a job that hangs");
  int job = 0;
  for (CLI::App* command : {status, swap, top, why})
    command->add_option("job", job, "The pid of mpiexec or of any rank")->required();
  SwapOptions swap_options;
  swap->add_option("plugin", swap_options.request, "NAME[@VERSION][:sidecar]")->required();
  swap->add_option("--timeout", swap_options.seconds, "Seconds to wait for the ranks. Default: 10")
      ->check(CLI::Range(0.001, 1e6));
  std::vector<std::string> assignments;
  check->add_option("settings", assignments, "Each as NAME=VALUE, the way that mpiexec --set takes them");
  BenchOptions options;
  add_bench_options(*bench, options);
  TuneOptions tune_options;
  add_tune_options(*tuning, tune_options);
  TopOptions top_options;
  add_top_options(*top, top_options);
  bool json = false;
  for (CLI::App* query : {info, bench, ps, status, swap, top, why}) query->add_flag("--json", json, "Answer in JSON");
  CLI11_PARSE(app, argc, argv);

  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return EXIT_FAILURE;
  }
  const Format format = json ? Format::json : Format::text;
  const auto run = [&] {
    if (*info) return show_info(format);
    if (*check) return check_settings(assignments);
    if (*tuning) return tune(tune_options);
    if (*ps) return list_jobs(format);
    if (*status) return show_status(job, format);
    if (*why) return explain_waits(job, format);
    if (*swap) return swap_plugin(job, swap_options, format);
    if (*top) return show_top(job, top_options, format);
    return run_benchmarks(options, format);
  };
  if (run()) return EXIT_SUCCESS;
  std::fprintf(stderr, "weft: %s\n", weft::last_failure().c_str());
  return EXIT_FAILURE;
}
