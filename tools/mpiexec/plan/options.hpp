// Options is mpiexec's command line, understood.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tools/mpiexec/plan/placement_rule.hpp"
#include "tools/mpiexec/tree/gate_settings.hpp"

namespace weft::launch {

using Variables = std::map<std::string, std::string>;

// One of the programs of `mpiexec a : b`.
struct Application {
  std::vector<std::string> command;
  std::optional<int> ranks;
  std::string directory;
  std::string search_path;  // tried before PATH
  Variables variables;
  std::optional<std::string> hosts;  // its own list
};

enum class Label { none, hydra, open_mpi };
enum class Launcher { usual, shell, slurm, fork };

struct Options {
  // The first value that one of these variables of other MPIs has, from --mca or from the environment.
  std::string foreign(std::initializer_list<const char*> names) const;

  std::vector<Application> applications;
  Variables variables;           // for all applications, unless they have their own
  std::set<std::string> passed;  // variables that go to other hosts even if they are about this one
  Variables settings;
  Variables mca;
  PlacementRule placement;
  std::optional<int> universe_size;
  bool report_bindings = false;
  Label label = Label::none;
  Seconds timeout{0};  // 0 is none
  Seconds grace{3};
  bool tolerant = false;  // the job outlives a rank that fails
  std::string kin;        // the address of the agent whose rank has spawned such a job

  std::optional<std::string> host_list;  // for all programs
  std::optional<std::string> host_file;
  std::optional<int> ranks_per_host;
  Launcher launcher = Launcher::usual;
  std::string remote_shell;
  std::string prefix;  // where Weft is on the other hosts
  std::optional<int> tree_width;
  GateSettings gate;

  std::string parent;  // the card of the agent that has started this process as another host's
  std::string answer;  // to --help or --version, which start no job
};

// Throws a Failure for a bad command line. It reads no file, so it gives the same on every host.
Options parse_options(std::span<const std::string> arguments);

}  // namespace weft::launch
