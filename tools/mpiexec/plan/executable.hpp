// Executable is what the header of a program's file says about its libraries.
#pragma once

#include <string>
#include <vector>

namespace weft::launch {

struct Executable {
  bool other_width = false;  // a 32-bit program
  std::vector<std::string> needed;
  std::string run_path;
  bool run_path_comes_first = false;  // before LD_LIBRARY_PATH
};

// A script, or a file that cannot be read, needs nothing.
Executable read_executable(const std::string& path);

}  // namespace weft::launch
