#include "kernel/host/transport.hpp"

#include <algorithm>

#include "kernel/control/setting_registry.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/placements.hpp"
#include "kernel/host/request.hpp"

namespace weft {
namespace {

std::string_view name_of(Placement placement) { return placement == Placement::sidecar ? "sidecar" : "in_process"; }

}  // namespace

std::string TransportChoice::title() const {
  return weft::title(*plugin) + (placement == Placement::sidecar ? ":sidecar" : "");
}

Result<std::vector<TransportChoice>> find_transports(std::string_view request) {
  WEFT_TRY(all_settings());
  const PlacedRequest placed = WEFT_TRY(read_placement("transport", request));
  PluginRequest wanted("transport", placed.name);
  const std::vector<Plugin> catalogue = read_catalogue(plugin_folders(find_setting("plugin_path")->text));
  std::vector<TransportChoice> choices;
  for (const Plugin& plugin : catalogue) {
    if (!wanted.is_met_by(plugin)) continue;
    std::string reason = placed.objection(plugin);
    if (reason.empty() && !wanted.has_name() && !has_cards(plugin)) {
      reason = fmt::format("with no {}, it is used only when it is named", plugin.cards.front());
    }
    if (!reason.empty()) {
      wanted.pass_over(plugin, reason);
      continue;
    }
    const auto shared = std::make_shared<const Plugin>(plugin);
    for (const Placement placement : {Placement::in_process, Placement::sidecar}) {
      if (!allows(plugin, name_of(placement)) || (!placed.placement.empty() && placed.placement != name_of(placement)))
        continue;
      const TransportChoice choice{shared, placement};
      // A version in an earlier folder hides the same in a later one.
      if (std::ranges::count(choices, choice.title(), &TransportChoice::title) == 0) choices.push_back(choice);
      if (!trimmed(request).empty()) break;
    }
  }
  if (choices.empty()) return wanted.refusal(catalogue);
  std::ranges::stable_sort(choices, {}, [&](const TransportChoice& choice) {
    const bool fallback = choice.placement == Placement::sidecar && allows(*choice.plugin, "in_process");
    return std::pair(!wanted.is_exactly(*choice.plugin), fallback);
  });
  return choices;
}

Result<std::unique_ptr<Transport>> open_transport(const TransportChoice& choice, const TransportSetup& setup) {
  WEFT_TRY(load_settings());
  weft_transport_setup plain{.self = to_peer(setup.self),
                             .lanes = static_cast<std::uint32_t>(setup.lanes),
                             .one_machine = setup.one_machine,
                             .former_address = setup.former_address.data(),
                             .former_address_size = setup.former_address.size(),
                             .job_size = static_cast<std::uint32_t>(setup.job_size),
                             .node_size = static_cast<std::uint32_t>(setup.node_size),
                             .node_rank = static_cast<std::uint32_t>(setup.node_rank),
                             .has_card = !choice.plugin->cards.empty() && has_cards(*choice.plugin)};
  std::ranges::copy(setup.secret, plain.secret);
  auto transport = choice.placement == Placement::sidecar ? open_in_sidecar(*choice.plugin, plain)
                                                          : open_in_process(choice.plugin, plain);
  if (!transport) return fail(MPI_ERR_OTHER, "cannot open the transport {}: {}", choice.title(), last_failure());
  return transport;
}

}  // namespace weft
