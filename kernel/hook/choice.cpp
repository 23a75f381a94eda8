#include "kernel/hook/choice.hpp"

#include <algorithm>

#include "kernel/control/words.hpp"
#include "kernel/host/request.hpp"

namespace weft {
namespace {

using Reason = HookChoice::Reason;

std::string_view name_in(std::string_view request) { return trimmed(request.substr(0, request.find('@'))); }

auto find_choice(std::vector<HookChoice>& choices, std::string_view request) {
  return std::ranges::find(choices, name_in(request), [](const HookChoice& choice) { return name_in(choice.request); });
}

// A name is required if any of its versions is.
void add(std::vector<HookChoice>& choices, std::string_view request, Reason reason) {
  const auto known = find_choice(choices, request);
  if (known == choices.end()) return choices.push_back({std::string(request), reason});
  *known = {std::string(request), std::max(known->reason, reason)};
}

Result<> check_installed(std::string_view request, std::span<const Plugin> catalogue) {
  const PluginRequest wanted("hook", request);
  if (!wanted.has_name()) return fail(MPI_ERR_ARG, "hook: each entry must be NAME[@VERSION], ^NAME or none");
  if (std::ranges::any_of(catalogue, [&](const Plugin& plugin) { return wanted.is_met_by(plugin); })) return {};
  return wanted.refusal(catalogue);
}

Error refuse_exclusion(const HookChoice& choice, std::string_view entry) {
  return fail(MPI_ERR_OTHER, "the hook {} is required here, but the setting hook excludes it. Take \"{}\" out of it",
              name_in(choice.request), entry);
}

}  // namespace

Result<std::vector<HookChoice>> choose_hooks(std::string_view setting, std::span<const Plugin> catalogue) {
  std::vector<HookChoice> choices;
  for (const Plugin& plugin : catalogue) {
    if (plugin.kind != "hook" || (!plugin.required && !plugin.automatic)) continue;
    add(choices, plugin.name, plugin.required ? Reason::required : Reason::automatic);
  }
  if (setting.empty()) return choices;
  const std::string entries = lower_case(setting);
  for (const std::string_view entry : split(entries, ',')) {
    if (entry == "none") {
      const auto required = std::ranges::find(choices, Reason::required, &HookChoice::reason);
      if (required != choices.end()) return refuse_exclusion(*required, entry);
      choices.clear();
    } else if (entry.starts_with('^')) {
      // One settings file may serve machines with different hooks, so this one need not be installed.
      const auto excluded = find_choice(choices, entry.substr(1));
      if (excluded == choices.end()) continue;
      if (excluded->reason == Reason::required) return refuse_exclusion(*excluded, entry);
      choices.erase(excluded);
    } else {
      WEFT_TRY(check_installed(entry, catalogue));
      add(choices, entry, Reason::named);
    }
  }
  return choices;
}

}  // namespace weft
