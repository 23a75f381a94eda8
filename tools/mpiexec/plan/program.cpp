#include "tools/mpiexec/plan/program.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {
namespace {

Variables environment_for(const Application& application, const Options& options) {
  // insert keeps what is there, so the sources come in order of precedence.
  Variables environment = application.variables;
  for (const auto& [name, value] : options.settings) environment.emplace(setting_variable(name), value);
  environment.insert(options.variables.begin(), options.variables.end());
  for (char** entry = environ; *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const bool is_inherited = (*entry)[name.size()] == '=' && name != parent_variable && name != spare_hosts_variable;
    if (is_inherited) environment.emplace(name, *entry + name.size() + 1);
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

}  // namespace weft::launch
