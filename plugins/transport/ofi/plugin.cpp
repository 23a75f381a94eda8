// The libfabric transport.
#include "plugins/transport/ofi/port.hpp"

namespace weft::ofi {
namespace {

class Provider final : public fabric::Network {
 public:
  Provider(const weft_host& host, Info info) : host_(host), info_(std::move(info)), reach_(Domain(*info_).reach()) {}

  std::unique_ptr<fabric::Endpoint> make_endpoint(fabric::Listener& listener, Use use) override {
    return std::make_unique<Port>(host_, *info_, listener, use);
  }
  weft_remote_reach reach() const override { return reach_; }

 private:
  const weft_host& host_;
  Info info_;
  weft_remote_reach reach_;
};

std::unique_ptr<fabric::Network> open_network(const weft_host& host, const weft_transport_setup& setup) {
  Info info = choose_provider(host, setup);
  if (!uses_sockets(*info)) fabric::advise_lending(setup);
  return std::make_unique<Provider>(host, std::move(info));
}

}  // namespace
}  // namespace weft::ofi

WEFT_PLUGIN_ENTRY(transport, host) { return weft::fabric::start(host, weft::ofi::open_network); }
