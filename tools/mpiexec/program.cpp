#include "tools/mpiexec/program.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/hosts.hpp"
#include "tools/mpiexec/node_layout.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

std::string setting_variable(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '.'; }, '_');
  return "WEFT_" + name;
}

Variables environment_for(const Application& application, const Options& options) {
  // insert keeps what is there, so the sources come in order of precedence.
  Variables environment = application.variables;
  for (const auto& [name, value] : options.settings) environment.emplace(setting_variable(name), value);
  environment.insert(options.variables.begin(), options.variables.end());
  for (char** entry = environ; *entry; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      environment.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  // Python would hold its output back in a pipe, and lose it when the job is aborted.
  environment.emplace("PYTHONUNBUFFERED", "1");
  for (const char* name : foreign_launcher_variables) environment.erase(name);
  return environment;
}

std::string resolve_directory(const std::string& directory) {
  char resolved[PATH_MAX];
  if (!realpath((directory + "/").c_str(), resolved) || access(resolved, X_OK) != 0) {
    throw Failure{exit_status::failed,
                  fmt::format("cannot enter \"{}\" on {}: {}", directory, host_name(), std::strerror(errno))};
  }
  return resolved;
}

// Where the program may be, in order. As under other MPIs, the working directory is searched after PATH.
std::vector<std::string> candidates_for(const Program& program, const std::string& search_path) {
  const std::string& name = program.command[0];
  if (name.starts_with('/')) return {name};
  std::vector<std::string> folders;
  if (name.find('/') == std::string::npos) {
    const auto path = program.environment.find("PATH");
    folders = split(search_path + ":" + (path == program.environment.end() ? "/usr/bin:/bin" : path->second), ':');
    std::erase(folders, "");
  }
  if (!program.directory.empty()) folders.push_back(program.directory);
  folders.emplace_back(".");
  for (std::string& folder : folders) folder += "/" + name;
  return folders;
}

std::string find_file(const Program& program, const std::string& search_path) {
  int error = ENOENT;
  for (const std::string& candidate : candidates_for(program, search_path)) {
    struct stat status{};
    if (stat(candidate.c_str(), &status) != 0) continue;
    if (S_ISREG(status.st_mode) && access(candidate.c_str(), X_OK) == 0) {
      const bool moves_away = !program.directory.empty() && !candidate.starts_with('/');
      return moves_away ? resolve_directory(".") + "/" + candidate : candidate;
    }
    error = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
  }
  fail_to_start(program, error);
}

}  // namespace

Program prepare_program(const Application& application, const Options& options) {
  Program program{.command = application.command, .environment = environment_for(application, options)};
  if (!application.directory.empty()) {
    program.environment["PWD"] = program.directory = resolve_directory(application.directory);
  }
  program.file = find_file(program, application.search_path);
  return program;
}

void fail_to_start(const Program& program, int error) {
  std::string cause = std::strerror(error);
  if (error == ENOENT && !program.file.empty()) cause = "the interpreter that it names is missing";
  if (error == EAGAIN) cause = "too many processes. Raise the limit with ulimit -u";
  throw Failure{error == ENOENT ? exit_status::not_found : exit_status::cannot_execute,
                fmt::format("cannot start \"{}\" on {}: {}", program.command[0], host_name(), cause)};
}

Variables rank_variables(const Program& program, int rank, int size, int universe_size,
                         const std::string& agent_address) {
  Variables variables{{agent_variable, fmt::format("{}@{}", rank, agent_address)}};
  const auto set = [&](std::initializer_list<const char*> names, int value) {
    for (const char* name : names) variables[name] = std::to_string(value);
  };
  // A bad value is the rank's to report.
  const auto split_host = program.environment.find("WEFT_SPLIT_HOST");
  const NodeLayout nodes(size, split_host == program.environment.end() ? 0 : std::atoi(split_host->second.c_str()));
  set({"OMPI_UNIVERSE_SIZE"}, universe_size);
  set({"OMPI_COMM_WORLD_RANK", "PMI_RANK"}, rank);
  set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}, size);
  set({"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID"}, rank - nodes.first_beside(rank));
  set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}, nodes.count_beside(rank));
  return variables;
}

}  // namespace weft::launch
