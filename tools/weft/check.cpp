#include <cstdlib>

#include "kernel/control/setting_registry.hpp"
#include "kernel/control/setting_sources.hpp"
#include "kernel/hook/choice.hpp"
#include "kernel/host/catalogue.hpp"
#include "tools/weft/commands.hpp"

namespace weft::tools {

Result<> check_settings(const std::vector<std::string>& assignments) {
  std::vector<Assignment> parsed;
  for (const std::string& text : assignments) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) return fail(MPI_ERR_ARG, "\"{}\" is not of the form NAME=VALUE", text);
    const auto& [name, value, origin] =
        parsed.emplace_back(Assignment{setting_name(text.substr(0, equals)), text.substr(equals + 1)});
    // It decides which other settings there are.
    if (name == "plugin_path") setenv(setting_variable(name).c_str(), value.c_str(), 1);
  }
  WEFT_TRY(all_settings());
  std::string_view hooks = find_setting("hook")->text;
  for (const Assignment& assignment : parsed) {
    WEFT_TRY(check_setting(assignment.name, assignment.value));
    if (assignment.name == "hook") hooks = assignment.value;
  }
  WEFT_TRY(choose_hooks(hooks, installed_plugins()));
  return {};
}

}  // namespace weft::tools
