// The UCX transport: its context, and the choice of devices.
#include <cstdlib>
#include <stdexcept>

#include "plugins/transport/ucx/devices.hpp"
#include "plugins/transport/ucx/worker.hpp"

namespace weft::ucx {
namespace {

std::string chosen(const weft_host& host, const char* setting, const char* variable) {
  const std::string text = host.setting_text(&host, setting);
  const char* const value = std::getenv(variable);
  return text.empty() && value != nullptr ? value : text;
}

std::string choose_devices(const weft_transport_setup& setup, const std::string& transports) {
  const Devices devices = list_devices();
  const bool by_card = !devices.cards.empty() && transports != "tcp";
  if (!by_card && setup.has_card != 0 && transports.empty()) {
    throw std::runtime_error("UCX can drive none of this node's cards. Set ucx_transports=tcp to use it all the same");
  }
  // Speed says nothing of where an interface leads, so among those UCX chooses by the routes.
  std::string names;
  for (const fabric::Card& card :
       by_card ? best_cards(devices.cards, fabric::own_seat(setup.node_size, setup.node_rank)) : devices.interfaces) {
    names += (names.empty() ? "" : ",") + card.name;
  }
  if (names.empty()) throw std::runtime_error("UCX finds no network device");
  return names;
}

class Context final : public fabric::Network {
 public:
  Context(const weft_host& host, const weft_transport_setup& setup) {
    std::string transports = chosen(host, "transports", "UCX_TLS");
    std::string devices = setup.one_machine != 0 ? "lo" : chosen(host, "devices", "UCX_NET_DEVICES");
    if (devices.empty()) devices = choose_devices(setup, transports);
    if (transports.empty()) transports = setup.one_machine != 0 ? "^self" : "^self,sm";

    ucp_config_t* read = nullptr;
    require(ucp_config_read(nullptr, nullptr, &read), "read its settings");
    const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(read, ucp_config_release);
    require(ucp_config_modify(read, "TLS", transports.c_str()), "use the transports " + transports);
    require(ucp_config_modify(read, "NET_DEVICES", devices.c_str()), "use the devices " + devices);
    // Without these a peer's death is fatal over shared memory, and a post waits for TCP to connect.
    // UCX 1.13 knows them without the transport's name, and later versions only with it.
    for (const char* flag :
         {"MM_ERROR_HANDLING", "POSIX_ERROR_HANDLING", "SYSV_ERROR_HANDLING", "CONN_NB", "TCP_CONN_NB"}) {
      ucp_config_modify(read, flag, "y");
    }

    ucp_params_t params{.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_ESTIMATED_NUM_PPN};
    params.features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 | UCP_FEATURE_WAKEUP;
    params.mt_workers_shared = 1;
    params.estimated_num_eps = std::max(setup.job_size, 1U);
    params.estimated_num_ppn = std::max(setup.node_size, 1U);
    require(ucp_init(&params, read, &context_), "start with the transports " + transports + " on " + devices);
  }
  Context(const Context&) = delete;
  ~Context() override { ucp_cleanup(context_); }

  std::unique_ptr<fabric::Endpoint> make_endpoint(fabric::Listener& listener, Use /*use*/) override {
    return std::make_unique<Worker>(context_, listener);
  }
  weft_remote_reach reach() const override { return WEFT_ATOMICS_TOO; }

 private:
  ucp_context_h context_ = nullptr;
};

}  // namespace
}  // namespace weft::ucx

std::unique_ptr<weft::fabric::Network> weft::fabric::open_network(const weft_host& host,
                                                                  const weft_transport_setup& setup) {
  return std::make_unique<ucx::Context>(host, setup);
}

WEFT_PLUGIN_ENTRY(transport, host) { return weft::fabric::start(host); }
