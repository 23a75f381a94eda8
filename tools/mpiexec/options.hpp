// Options is mpiexec's command line, understood.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/placement_rule.hpp"

namespace weft::launch {

using Variables = std::map<std::string, std::string>;

// One of the programs of `mpiexec a : b`.
struct Application {
  std::vector<std::string> command;
  std::optional<int> ranks;
  std::string directory;
  std::string search_path;  // tried before PATH
  Variables variables;
};

enum class Label { none, hydra, open_mpi };

struct Options {
  std::vector<Application> applications;
  Variables variables;  // for all applications, unless they have their own
  Variables settings;
  PlacementRule placement;
  std::optional<int> slots;  // how many ranks this host was said to take
  std::optional<int> universe_size;
  bool report_bindings = false;
  Label label = Label::none;
  Seconds timeout{0};  // 0 is none
  Seconds grace{3};
  std::string answer;  // to --help or --version, which start no job
};

// Throws a Failure for a bad command line.
Options parse_options(std::span<const char* const> arguments);

}  // namespace weft::launch
