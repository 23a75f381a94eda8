#include "kernel/host/request.hpp"

#include "kernel/control/words.hpp"
#include "kernel/host/catalogue.hpp"

namespace weft {

Result<PlacedRequest> read_placement(std::string_view kind, std::string_view request) {
  const std::size_t colon = request.find(':');
  if (colon == std::string_view::npos) return PlacedRequest{request};
  const std::string placement = lower_case(trimmed(request.substr(colon + 1)));
  if (placement != "sidecar" && placement != "in_process") {
    return fail(MPI_ERR_ARG, "\"{}\" is not a {} as NAME[@VERSION][:sidecar]", request, kind);
  }
  return PlacedRequest{request.substr(0, colon), placement};
}

std::string PlacedRequest::objection(const Plugin& plugin) const {
  std::string reason = obstacle(plugin);
  if (!reason.empty() || placement.empty() || allows(plugin, placement)) return reason;
  return "it does not allow the placement " + placement;
}

PluginRequest::PluginRequest(std::string_view kind, std::string_view text) : kind_(kind), text_(text) {
  const std::size_t at = text.find('@');
  name_ = lower_case(trimmed(text.substr(0, at)));
  if (at != std::string_view::npos) version_ = trimmed(text.substr(at + 1));
}

bool PluginRequest::is_met_by(const Plugin& plugin) const {
  // A damaged descriptor may leave the kind unknown.
  return (plugin.kind == kind_ || plugin.kind.empty()) && (name_.empty() || plugin.name == name_) &&
         (version_.empty() || (plugin.version + ".").starts_with(std::string(version_) + "."));
}

void PluginRequest::pass_over(const Plugin& plugin, std::string_view reason) {
  reasons_ += fmt::format("{}{}: {}", reasons_.empty() ? "" : "; ", title(plugin), reason);
}

Error PluginRequest::refusal(std::span<const Plugin> catalogue) const {
  if (!reasons_.empty()) {
    return text_.empty() ? fail(MPI_ERR_OTHER, "no {} plugin is usable: {}", kind_, reasons_)
                         : fail(MPI_ERR_OTHER, "cannot use the {} plugin {}", kind_, reasons_);
  }
  std::vector<std::string_view> names;
  std::string titles;
  for (const Plugin& plugin : catalogue) {
    if (plugin.kind != kind_) continue;
    names.emplace_back(plugin.name);
    titles += (titles.empty() ? "" : ", ") + title(plugin);
  }
  if (names.empty()) {
    return fail(MPI_ERR_OTHER, "there is no {} plugin in {}. Install one, or name its folder in WEFT_PLUGIN_PATH",
                kind_, plugin_folders("").back());
  }
  const std::string_view nearest = nearest_word(name_, names);
  return fail(
      MPI_ERR_OTHER, "the {} plugin \"{}\" is not installed. {}", kind_, text_,
      nearest.empty() || nearest == name_ ? "Installed: " + titles : fmt::format("Did you mean \"{}\"?", nearest));
}

}  // namespace weft
