#include "tools/mpiexec/plan/abi.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "schemas/agent_environment.hpp"
#include "tools/location/location.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/plan/executable.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr const char* standard_library = "libmpi_abi.so.1";

std::string value_of(const Variables& environment, const char* name) {
  const auto found = environment.find(name);
  return found != environment.end() ? found->second : "";
}

bool finds_own_library(const Executable& executable, const Program& program, const std::string& libraries) {
  const std::string given = value_of(program.environment, "LD_LIBRARY_PATH");
  const std::string path =
      executable.run_path_comes_first ? executable.run_path + ":" + given : given + ":" + executable.run_path;
  for (std::string folder : split(path, ':')) {
    if (folder.starts_with("$ORIGIN")) folder.replace(0, 7, program.file.substr(0, program.file.rfind('/')));
    struct stat found{};
    struct stat own{};
    if (folder.empty() || stat((folder + "/" + standard_library).c_str(), &found) != 0) continue;
    return stat((libraries + "/" + standard_library).c_str(), &own) == 0 && own.st_dev == found.st_dev &&
           own.st_ino == found.st_ino;
  }
  return false;
}

bool needs_other_mpi(const Executable& executable) {
  return std::ranges::any_of(executable.needed, [](const std::string& name) {
    return name.starts_with("libmpi") && name != standard_library;
  });
}

bool is_native(const Executable& executable, const Program& program, const std::string& libraries) {
  return !needs_other_mpi(executable) && std::ranges::any_of(executable.needed, [&](const std::string& name) {
    return name.starts_with("libweft-") ||
           (name == standard_library && finds_own_library(executable, program, libraries));
  });
}

// An auditor brings a second C library, in which Valgrind sees hundreds of errors. So its client's needs decide.
Program behind_valgrind(Program program) {
  if (!program.file.ends_with("/valgrind")) return program;
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  const auto client = std::find_if_not(program.command.begin() + 1, program.command.end(), is_option);
  if (client == program.command.end()) return program;
  program.file = client->starts_with('/') || program.directory.empty() ? *client : program.directory + "/" + *client;
  return program;
}

// mpiexec may itself run under the loader of this or another installation.
void withdraw_loader(Variables& environment) {
  if (value_of(environment, mpi4py_library.variable).ends_with(mpi4py_library.mark)) {
    environment.erase(mpi4py_library.variable);
  }
  for (const auto& [name, mark] : loader_additions) {
    std::vector<std::string> parts = split(value_of(environment, name), ':');
    if (std::erase_if(parts, [&](const std::string& part) { return part.find(mark) != std::string::npos; }) == 0)
      return;
    environment[name] = join(parts, ":");
  }
}

// Under an auditor, glibc takes the static thread-local storage of a program's libraries from a small reserve, which
// jemalloc alone overflows. Much more than the usual amount would not fit the smallest stack that a thread may have.
int storage_for(const Executable& executable) {
  constexpr int usual = 6 << 10;
  constexpr int for_sanitizers = 1 << 20;
  const auto is_large = [](const std::string& name) {
    return name.starts_with("libtsan") || name.starts_with("liblsan");
  };
  return std::ranges::any_of(executable.needed, is_large) ? for_sanitizers : usual;
}

void append(Variables& environment, const char* name, const std::string& part) {
  std::string& list = environment[name];
  list += list.empty() ? part : ":" + part;
}

}  // namespace

void arrange_abi(Program& program) {
  Variables& environment = program.environment;
  withdraw_loader(environment);
  const std::string choice = value_of(environment, abi_variable);
  if (choice == "none") return;
  const bool chosen = choice == "mpich" || choice == "openmpi" || choice == "standard";
  if (!chosen && !choice.empty() && choice != "auto") {
    reject_usage("the ABI is \"{}\", but must be mpich, openmpi, standard, auto or none", choice);
  }
  const std::string libraries = tools::from_programs(WEFT_PROGRAMS_TO_LIBRARIES);
  const Program judged = behind_valgrind(program);
  const Executable executable = read_executable(judged.file);
  if (!chosen && (executable.other_width || is_native(executable, judged, libraries))) return;

  const std::string home = libraries + "/weft/abi";
  const std::string loader = home + std::string(loader_file.mark);
  constexpr std::size_t longest_auditor = 254;  // glibc ignores a longer path without a word
  const bool can_be_named = loader.size() <= longest_auditor && loader.find(':') == std::string::npos;
  const std::string wanted = chosen && choice != "standard" ? home + "/" + choice : loader;
  if (!can_be_named || access(wanted.c_str(), R_OK) != 0) {
    if (!chosen && !needs_other_mpi(executable)) return;
    throw Failure{exit_status::cannot_execute,
                  fmt::format("cannot run \"{}\" with another MPI's ABI: {} {}", program.command[0], wanted,
                              can_be_named ? "is not installed" : "has a colon in its path, or too long a path")};
  }
  append(environment, loader_file.variable, loader);
  if (value_of(environment, loader_storage.variable).find("optional_static_tls") == std::string::npos) {
    append(environment, loader_storage.variable, fmt::format("{}{:x}", loader_storage.mark, storage_for(executable)));
  }
  // A wheel of mpi4py would otherwise take Weft's libmpi.so, for whose ABI it has no module.
  const std::string for_mpi4py = libraries + std::string(mpi4py_library.mark);
  if (access(for_mpi4py.c_str(), R_OK) == 0) environment.emplace(mpi4py_library.variable, for_mpi4py);
}

}  // namespace weft::launch
