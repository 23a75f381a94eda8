// Finds the crossover points of collectives by running the benchmark with each of a few values.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <tuple>

#include "kernel/control/setting_registry.hpp"
#include "kernel/control/setting_sources.hpp"
#include "kernel/control/words.hpp"
#include "tools/mpiexec/plan/cpu_quota.hpp"
#include "tools/mpiexec/plan/cpu_set.hpp"
#include "tools/weft/benchmark_job.hpp"
#include "tools/weft/commands.hpp"
#include "tools/weft/tuned_file.hpp"

namespace weft::tools {
namespace {

// Machines are noisy, so a value displaces the default only by this much, and only if it does so again and again.
constexpr double clear_gain = 1.04;
constexpr int confirmations = 2;

// A rank for each CPU of this node, more ranks than it has CPUs, or a rank on each host.
enum class Shape { roomy, crowded, network };

struct Crossover {
  std::string_view setting;
  Shape shape;
  int least_ranks;  // with fewer it has no effect
  std::string_view benchmarks;
  int smallest_size;
  int largest_size;
  std::string_view candidates;
};

constexpr int kibi = 1 << 10;
constexpr int mebi = 1 << 20;

// Each is measured with the values found for those before it.
constexpr Crossover crossovers[] = {
    {"classic_segment", Shape::roomy, 2, "allreduce", mebi, 16 * mebi, "64K 128K 256K 512K 1M"},
    {"classic_short_vector", Shape::roomy, 2, "allreduce", 4 * kibi, 256 * kibi, "1K 4K 16K 64K 256K"},
    {"classic_radix", Shape::roomy, 4, "barrier bcast", 8, 512, "2 3 4 8"},
    {"classic_direct_ranks", Shape::roomy, 5, "allgather reduce_scatter", 8, 32 * kibi, "4 8 16 32"},
    {"classic_short_block", Shape::roomy, 9, "alltoall gather", 128, 8 * kibi, "32 128 512 2K 8K"},
    {"classic_crowded_vector", Shape::crowded, 3, "allreduce", 4 * kibi, 256 * kibi, "1K 4K 16K 64K 256K"},
    {"node_flat_ranks", Shape::roomy, 5, "allreduce", 8, 2 * kibi, "4 8 16 32 64"},
    {"node_flat_bytes", Shape::roomy, 3, "allreduce", 256, 64 * kibi, "512 2K 8K 32K 128K"},
    {"node_tree_bytes", Shape::roomy, 9, "allreduce", 512, 32 * kibi, "128 512 2K 8K 32K"},
    {"node_crowded_flat_bytes", Shape::crowded, 3, "allreduce", kibi, 256 * kibi, "4K 16K 64K 256K 1M"},
    {"classic_network_segment", Shape::network, 2, "allreduce", 4 * mebi, 16 * mebi, "256K 512K 1M 2M"},
    {"classic_network_short_vector", Shape::network, 2, "allreduce", 16 * kibi, mebi, "4K 16K 64K 256K 1M"},
    {"classic_network_radix", Shape::network, 4, "barrier bcast", 8, 512, "2 3 4 8"},
    {"classic_network_direct_ranks", Shape::network, 3, "allgather reduce_scatter", 8, 32 * kibi, "2 4 8 16"},
    {"classic_network_short_block", Shape::network, 5, "alltoall gather", 256, 16 * kibi, "64 256 1K 4K 16K"},
};

class Tuner {
 public:
  Tuner(const TuneOptions& options, TunedFile& file)
      : options_(options),
        file_(file),
        cpus_(static_cast<int>(std::min<double>(launch::CpuSet::inherited().size(), launch::cpu_quota()))) {}

  // Empty if it can be measured here.
  std::string obstacle(const Crossover& crossover) const {
    if (find_setting(crossover.setting) == nullptr) return "its plugin is not installed";
    if (crossover.shape == Shape::roomy && ranks(Shape::roomy) > cpus_) return "it needs a CPU for each rank";
    if (ranks(crossover.shape) >= crossover.least_ranks) return {};
    return fmt::format("it needs {} {}", crossover.least_ranks,
                       crossover.shape == Shape::network ? "--hosts" : "ranks");
  }

  Result<> tune(const Crossover& crossover) {
    const Setting& setting = *find_setting(crossover.setting);
    const double usual = WEFT_TRY(measure(crossover, setting.initial));
    std::string best = setting.initial;
    double gain = 1;
    for (const std::string_view candidate : split(crossover.candidates, ' ')) {
      if (candidate == setting.initial) continue;
      const double ratio = usual / WEFT_TRY(measure(crossover, candidate));
      if (ratio > gain) std::tie(best, gain) = std::pair(candidate, ratio);
    }
    for (int round = 0; round < confirmations && gain >= clear_gain; ++round) {
      const double again = WEFT_TRY(measure(crossover, setting.initial));
      gain = std::min(gain, again / WEFT_TRY(measure(crossover, best)));
    }
    if (gain < clear_gain) best = setting.initial;
    file_.values[setting.name] = best;
    fmt::print("{:<29} {:>5}  {}{}\n", setting.name, best,
               gain < clear_gain ? "the default" : fmt::format("{:.2f}x as fast as {}", gain, setting.initial),
               is_chosen(setting) ? fmt::format(", but {} sets {}", setting.origin, setting.text) : "");
    std::fflush(stdout);
    return {};
  }

 private:
  static bool is_chosen(const Setting& setting) {
    return setting.origin != "default" && setting.origin.find(tuned_file_name) == std::string::npos;
  }

  int ranks(Shape shape) const {
    if (shape == Shape::network) return static_cast<int>(options_.hosts.size());
    const int usual = options_.ranks > 0 ? options_.ranks : std::max(cpus_, 2);
    return shape == Shape::roomy ? std::min(usual, std::max(cpus_, 2)) : usual > cpus_ ? usual : std::max(2 * cpus_, 8);
  }

  // The geometric mean of the times at all sizes.
  Result<double> measure(const Crossover& crossover, std::string_view value) const {
    Command flags;
    const auto set = [&](std::string_view name, std::string_view text) {
      flags.insert(flags.end(), {"--set", fmt::format("{}={}", name, text)});
    };
    for (const auto& [name, found] : file_.values) {
      const Setting* const other = find_setting(name);
      if (other != nullptr && name != crossover.setting && !is_chosen(*other)) set(name, found);
    }
    set(crossover.setting, value);
    set("collective", crossover.setting.starts_with("node_") ? "node,classic" : "classic");
    set("split_host", crossover.shape == Shape::network ? "1" : "0");
    if (crossover.shape == Shape::network) flags.insert(flags.end(), {"--host", host_list()});
    Command job = benchmark_command(options_.launcher, ranks(crossover.shape), flags);
    for (int size = crossover.smallest_size; size <= crossover.largest_size; size *= 4) {
      job.insert(job.end(), {"--size", std::to_string(size)});
    }
    for (const std::string_view name : split(crossover.benchmarks, ' ')) job.emplace_back(name);
    double logarithms = 0;
    int count = 0;
    WEFT_TRY(run_benchmark_job(job, [&](const Measurement& row) {
      logarithms += std::log(row.value);
      ++count;
    }));
    if (count == 0) return fail(MPI_ERR_OTHER, "the benchmark job measured nothing");
    return std::exp(logarithms / count);
  }

  std::string host_list() const {
    std::string list;
    for (const std::string& host : options_.hosts) list += (list.empty() ? "" : ",") + host;
    return list;
  }

  const TuneOptions& options_;
  TunedFile& file_;
  int cpus_;
};

Result<std::vector<Crossover>> choose(const std::vector<std::string>& names, const Tuner& tuner) {
  std::vector<Crossover> chosen;
  std::string known;
  for (const Crossover& crossover : crossovers) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", crossover.setting);
    if (names.empty() && tuner.obstacle(crossover).empty()) chosen.push_back(crossover);
  }
  for (const std::string& name : names) {
    const auto* const found = std::ranges::find(crossovers, setting_name(name), &Crossover::setting);
    if (found == std::end(crossovers)) return fail(MPI_ERR_ARG, "\"{}\" is not one of {}", name, known);
    if (const std::string reason = tuner.obstacle(*found); !reason.empty()) {
      return fail(MPI_ERR_ARG, "cannot measure {}: {}", found->setting, reason);
    }
    chosen.push_back(*found);
  }
  if (chosen.empty()) return fail(MPI_ERR_OTHER, "no installed plugin has a crossover point to measure");
  return chosen;
}

}  // namespace

Result<> tune(const TuneOptions& options) {
  WEFT_TRY(all_settings());
  TunedFile file = WEFT_TRY(TunedFile::read(options.output));
  Tuner tuner(options, file);
  for (const Crossover& crossover : WEFT_TRY(choose(options.settings, tuner))) WEFT_TRY(tuner.tune(crossover));
  if (options.dry_run) return {};
  WEFT_TRY(file.write());
  fmt::print("Wrote {}\n", file.path);
  return {};
}

}  // namespace weft::tools
