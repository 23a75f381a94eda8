#include "kernel/control/loader.hpp"

#include <algorithm>
#include <cstdlib>

#include "schemas/agent_environment.hpp"

namespace weft {

// The lists are cut short where they lie: unlike setenv, that cannot harm another thread that reads the environment.
void keep_loader_from_children() {
  // To mpi4py an empty value is not the same as none, so this one loses its name.
  char* const library = std::getenv(mpi4py_library.variable);
  if (library != nullptr && std::string_view(library).ends_with(mpi4py_library.mark)) library[-2] = '_';
  for (const auto& [variable, mark] : loader_additions) {
    char* const text = std::getenv(variable);
    const std::string_view list = text != nullptr ? text : "";
    const std::size_t colon = list.rfind(':');
    const std::size_t last = colon != std::string_view::npos ? colon : 0;
    if (list.find(mark, last) == std::string_view::npos) return;
    std::fill(text + last, text + list.size(), '\0');
  }
}

}  // namespace weft
