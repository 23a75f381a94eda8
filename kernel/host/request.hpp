// PluginRequest is a user's NAME[@VERSION], and the words for why it cannot be met.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"

namespace weft {

// A user's NAME[@VERSION][:sidecar|:in_process], taken apart.
struct PlacedRequest {
  std::string_view name;
  std::string placement;  // empty if none is given

  // Why the plugin cannot be used so. Empty if there is no such reason.
  std::string objection(const Plugin& plugin) const;
};
Result<PlacedRequest> read_placement(std::string_view kind, std::string_view request);

class PluginRequest {
 public:
  PluginRequest(std::string_view kind, std::string_view text);

  // "classic@1.2" is met by versions 1.2 and 1.2.7, but not by 1.20. An empty name is met by any.
  bool has_name() const { return !name_.empty(); }
  bool is_met_by(const Plugin& plugin) const;
  bool is_exactly(const Plugin& plugin) const { return plugin.version == version_; }

  void pass_over(const Plugin& plugin, std::string_view reason);
  Error refusal(std::span<const Plugin> catalogue) const;

 private:
  std::string_view kind_;
  std::string_view text_;
  std::string name_;
  std::string_view version_;
  std::string reasons_;
};

}  // namespace weft
