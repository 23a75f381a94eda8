// A compiler wrapper runs the user's compiler with the flags that find Weft, or tells a build system those flags.
#pragma once

#include <string>
#include <vector>

namespace weft::tools {

using Words = std::vector<std::string>;

struct Language {
  std::string wrapper;            // "mpicc"
  std::string name;               // "C"
  std::string variable;           // "CC", as in OMPI_CC
  std::string option;             // "-cc="
  std::string compiler;           // the default
  std::string interface_library;  // linked before the library of MPI, if there is one
};

// Returns an exit status, unless it has become the compiler.
int wrap(const Language& language, const Words& arguments);

}  // namespace weft::tools
