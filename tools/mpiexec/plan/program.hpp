// Program is one application, ready to start: its file, directory and environment.
#pragma once

#include <string>
#include <vector>

#include "tools/mpiexec/plan/options.hpp"

namespace weft::launch {

struct Program {
  std::string file;
  std::vector<std::string> command;
  std::string directory;  // empty for mpiexec's own
  Variables environment;
};

// Throws a Failure if the directory or the file is missing.
Program prepare_program(const Application& application, const Options& options);

// Throws the Failure that tells of `error`, an errno.
[[noreturn]] void fail_to_start(const Program& program, int error);

}  // namespace weft::launch
