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

// Changes a default of one of UCX's transports. UCX 1.13 knows it without the transport's name, and later versions only
// with it. One that has no such setting ignores it.
void prefer(ucp_config_t* config, const std::string& transport, const std::string& name, const char* value) {
  const std::string full_name = transport + "_" + name;
  if (std::getenv(("UCX_" + full_name).c_str()) != nullptr) return;
  ucp_config_modify(config, name.c_str(), value);
  ucp_config_modify(config, full_name.c_str(), value);
}

void prefer(ucp_config_t* config, const std::string& name, const char* value) {
  if (std::getenv(("UCX_" + name).c_str()) == nullptr) ucp_config_modify(config, name.c_str(), value);
}

bool is_older_than(unsigned minor_version) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return major == 1 && minor < minor_version;
}

// Any payload then goes as one segment, with one system call and no rendezvous.
constexpr const char* tcp_segment = "520K";

void tune_tcp(ucp_config_t* config) {
  for (const char* name : {"TX_SEG_SIZE", "RX_SEG_SIZE"}) prefer(config, "TCP", name, tcp_segment);
  for (const char* name : {"TX_BUFS_GROW", "RX_BUFS_GROW"}) prefer(config, "TCP", name, "1");
  // Otherwise even the shortest message is sent as a list of pieces.
  prefer(config, "BCOPY_THRESH", "1");
  prefer(config, "ZCOPY_THRESH", "8K");
}

// UCX 1.13 fails an assertion if a TCP connection breaks while its two ends exchange their ids. Only what it calls
// short messages need no such exchange, so every message is made one, whatever the environment says.
void make_all_messages_short(ucp_config_t* config) {
  for (const char* name : {"TX_SEG_SIZE", "RX_SEG_SIZE", "RNDV_THRESH", "ZCOPY_THRESH"}) {
    ucp_config_modify(config, name, tcp_segment);
  }
  ucp_config_modify(config, "BCOPY_THRESH", "0");
  ucp_config_modify(config, "PROTO_ENABLE", "n");
  ucp_config_modify(config, "RESOLVE_REMOTE_EP_ID", "n");
}

bool is_tcp_alone(const std::string& transports) {
  return transports == "tcp" || transports == "tcp,self" || transports == "self,tcp";
}

std::string choose_devices(const Devices& devices, const weft_transport_setup& setup, const std::string& transports) {
  const bool by_card = !devices.cards.empty() && !is_tcp_alone(transports);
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
    if (devices.empty()) {
      const Devices found = list_devices();
      devices = choose_devices(found, setup, transports);
      if (found.have_atomics && transports.empty()) reach_ = WEFT_ATOMICS_TOO;
    }
    const bool by_tcp =
        is_tcp_alone(transports) || (transports.empty() && setup.one_machine == 0 && setup.has_card == 0);
    if (!by_tcp) fabric::advise_lending(setup);
    // The protocols that are the default from 1.16 have only a card's own atomics, if a peer's death is to be survived.
    if (is_older_than(16)) reach_ = WEFT_ATOMICS_TOO;
    if (by_tcp && is_older_than(14)) {
      sending_ = Worker::Sending::at_once;
      reach_ = WEFT_NO_REMOTE_MEMORY;
      transports = "tcp";
    }
    if (transports.empty()) transports = setup.one_machine != 0 ? "^self" : "^self,sm";

    ucp_config_t* read = nullptr;
    require(ucp_config_read(nullptr, nullptr, &read), "read its settings");
    const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(read, ucp_config_release);
    require(ucp_config_modify(read, "TLS", transports.c_str()), "use the transports " + transports);
    require(ucp_config_modify(read, "NET_DEVICES", devices.c_str()), "use the devices " + devices);
    // Else shared memory is not used where a peer's death is to be survived, and a post waits for TCP to connect.
    for (const char* transport : {"POSIX", "SYSV"}) prefer(read, transport, "ERROR_HANDLING", "y");
    ucp_config_modify(read, "MM_ERROR_HANDLING", "y");
    prefer(read, "CMA", "MEMORY_INVALIDATE", "y");
    prefer(read, "TCP", "CONN_NB", "y");
    // The kernel has matched a long message already, and only a card gains from a second rendezvous.
    if (by_tcp || setup.has_card == 0) prefer(read, "RNDV_THRESH", tcp_segment);
    if (by_tcp) tune_tcp(read);
    if (sending_ == Worker::Sending::at_once) make_all_messages_short(read);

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
    return std::make_unique<Worker>(context_, listener, sending_);
  }
  weft_remote_reach reach() const override { return reach_; }

 private:
  ucp_context_h context_ = nullptr;
  weft_remote_reach reach_ = WEFT_READS_AND_WRITES;
  Worker::Sending sending_ = Worker::Sending::queued;
};

std::unique_ptr<fabric::Network> open_network(const weft_host& host, const weft_transport_setup& setup) {
  return std::make_unique<Context>(host, setup);
}

}  // namespace
}  // namespace weft::ucx

WEFT_PLUGIN_ENTRY(transport, host) { return weft::fabric::start(host, weft::ucx::open_network); }
