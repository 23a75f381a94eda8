// toml++ is compiled in, so that a job with no settings file neither loads a library for it nor touches its pages.
#undef TOML_HEADER_ONLY
#undef TOML_SHARED_LIB
#define TOML_FLOAT_CHARCONV 1  // streams would bring in the locales, which are set up at load
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "kernel/control/setting_sources.hpp"

namespace weft {
namespace {

Result<std::string> spell_value(const toml::node& node, const Assignment& target) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return fmt::format("{}", flag->get());
  if (const auto* integer = node.as_integer()) return fmt::format("{}", integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  const auto* list = node.as_array();
  if (list == nullptr) {
    return fail(MPI_ERR_ARG, "{}: {} must be text in quotes, a number, true or false", target.origin, target.name);
  }
  std::string joined;
  for (const toml::node& item : *list) {
    if (!joined.empty()) joined += target.name.ends_with("_path") ? ':' : ',';
    joined += WEFT_TRY(spell_value(item, target));
  }
  return joined;
}

Result<> collect(const toml::table& table, const std::string& prefix, const std::string& path,
                 std::vector<Assignment>& assignments) {
  for (const auto& [key, node] : table) {
    const std::string spelling = prefix + std::string(key.str());
    if (const auto* inner = node.as_table()) {
      WEFT_TRY(collect(*inner, spelling + "_", path, assignments));
      continue;
    }
    Assignment assignment{setting_name(spelling), {}, fmt::format("{}:{}", path, key.source().begin.line)};
    // TOML refuses a repeated key, but does not know that two spellings are one setting.
    for (const Assignment& other : assignments) {
      if (other.name != assignment.name) continue;
      return fail(MPI_ERR_ARG, "{}: {} is also set at {}", assignment.origin, assignment.name, other.origin);
    }
    assignment.value = WEFT_TRY(spell_value(node, assignment));
    assignments.push_back(std::move(assignment));
  }
  return {};
}

}  // namespace

Result<std::vector<Assignment>> parse_settings_file(std::string_view contents, const std::string& path) {
  const toml::parse_result parsed = toml::parse(contents);
  if (!parsed) {
    return fail(MPI_ERR_ARG,
                "{}:{}: {}. The file must be TOML in UTF-8, with lines such as reproducible = false or "
                "unexpected_limit = \"64M\"",
                path, parsed.error().source().begin.line, parsed.error().description());
  }
  std::vector<Assignment> assignments;
  WEFT_TRY(collect(parsed.table(), "", path, assignments));
  return assignments;
}

}  // namespace weft
