#include "kernel/control/loader.hpp"

#include <algorithm>
#include <cstdlib>

#include "schemas/agent_environment.hpp"

namespace weft {

// The lists are cut short where they lie: unlike setenv, that cannot harm another thread that reads the environment.
void keep_loader_from_children() {
  for (const auto& [variable, ending] : loader_additions) {
    char* const text = std::getenv(variable);
    const std::string_view list = text != nullptr ? text : "";
    if (!list.ends_with(ending)) return;
    const std::size_t colon = list.rfind(':');
    std::fill(text + (colon != std::string_view::npos ? colon : 0), text + list.size(), '\0');
  }
}

}  // namespace weft
