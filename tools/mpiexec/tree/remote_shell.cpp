#include "tools/mpiexec/tree/remote_shell.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/location/location.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/plan/hosts.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

using Words = std::vector<std::string>;

// These describe the job's tasks, and srun would apply them to the agents, each of which needs its whole node.
constexpr std::array task_variables{
    "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_GPUS_PER_TASK", "SLURM_NTASKS_PER_",
    "SLURM_CPU_BIND",      "SLURM_GPU_BIND",     "SLURM_TRES_BIND",     "SLURM_DISTRIBUTION",  "SLURM_HOSTFILE",
    "SLURM_EXACT",         "SLURM_EXCLUSIVE",    "SLURM_LABELIO"};

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

Words agent_command(const Card& parent, const Options& options) {
  const GateSettings& gate = options.gate;
  Words words{options.prefix.empty() ? tools::from_programs("mpiexec") : options.prefix + "/bin/mpiexec",
              "--host-timeout", fmt::format("{}", gate.patience.count())};
  if (!gate.interface.empty()) append(words, {"--iface", gate.interface});
  if (gate.last_port != 0) append(words, {"--port-range", fmt::format("{}:{}", gate.first_port, gate.last_port)});
  append(words, {"--agent-of", parent.text()});
  return words;
}

// For any shell, csh too.
std::string quote(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("+,-./:_").find(letter) != std::string::npos;
  };
  return std::ranges::all_of(word, is_plain) ? word : "'" + join(split(word, '\''), "'\\''") + "'";
}

Words shell_command(const Options& options) {
  Words words =
      words_of(!options.remote_shell.empty()
                   ? options.remote_shell
                   : options.foreign({"OMPI_MCA_plm_rsh_agent", "OMPI_MCA_orte_rsh_agent", "PRTE_MCA_plm_ssh_agent",
                                      "HYDRA_LAUNCHER_EXEC", "I_MPI_HYDRA_BOOTSTRAP_EXEC"}));
  // Open MPI's setting may list alternatives, as in "ssh : rsh".
  words.erase(std::ranges::find(words, ":"), words.end());
  if (words.empty()) words = {"ssh"};
  append(words, words_of(options.foreign({"OMPI_MCA_plm_rsh_args", "PRTE_MCA_plm_ssh_args", "HYDRA_LAUNCH_EXTRA_ARGS",
                                          "HYDRA_LAUNCHER_EXTRA_ARGS", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"})));
  std::erase(words, "--external-launcher");  // Slurm sets it there, for srun
  // The user's options come first, and so win. Nobody could answer a prompt, and a master would not outlive the job.
  if (words[0] == "ssh" || words[0].ends_with("/ssh")) {
    const double seconds = std::ceil(std::min(options.gate.patience.count(), 86400.0));
    append(words, {"-x", "-oBatchMode=yes", "-oControlMaster=no",
                   fmt::format("-oConnectTimeout={}", static_cast<int>(seconds))});
  }
  return words;
}

}  // namespace

bool starts_through_slurm(const Options& options) {
  if (options.launcher != Launcher::usual) return options.launcher == Launcher::slurm;
  return options.remote_shell.empty() && !first_variable({"SLURM_JOB_ID"}).empty();
}

Program remote_shell_for(const std::string& host, const Card& parent, const Options& options) {
  if (options.launcher == Launcher::fork) return prepare_program({.command = agent_command(parent, options)}, {});
  Words words = shell_command(options);
  words.push_back(host);
  for (const std::string& word : agent_command(parent, options)) words.push_back(quote(word));
  return prepare_program({.command = words}, {});
}

Program srun_for(const std::vector<std::string>& hosts, const Card& parent, const Options& options) {
  const std::string count = std::to_string(hosts.size());
  Words words{"srun",
              "--nodes=" + count,
              "--ntasks=" + count,
              "--ntasks-per-node=1",
              "--nodelist=" + abbreviate_hosts(hosts),
              "--job-name=weft-agent",
              "--overlap",
              "--whole",
              "--cpu-bind=none",
              "--mpi=none",
              "--export=ALL",
              "--input=none",
              "--kill-on-bad-exit=1"};
  append(words, agent_command(parent, options));
  Program srun = prepare_program({.command = words}, {});
  std::erase_if(srun.environment, [](const auto& variable) {
    return std::ranges::any_of(task_variables, [&](const char* start) { return variable.first.starts_with(start); });
  });
  return srun;
}

}  // namespace weft::launch
