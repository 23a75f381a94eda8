#include "kernel/control/loader.hpp"

#include <algorithm>
#include <cstdlib>

#include "schemas/agent_environment.hpp"

namespace weft {

// The lists are cut short where they lie: unlike setenv, that cannot harm another thread that reads the environment.
void keep_loader_from_children() {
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
