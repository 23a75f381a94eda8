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

}  // namespace
}  // namespace weft::ofi

std::unique_ptr<weft::fabric::Network> weft::fabric::open_network(const weft_host& host,
                                                                  const weft_transport_setup& setup) {
  ofi::Info info = ofi::choose_provider(host, setup);
  if (!ofi::uses_sockets(*info)) advise_lending(setup);
  return std::make_unique<ofi::Provider>(host, std::move(info));
}

WEFT_PLUGIN_ENTRY(transport, host) { return weft::fabric::start(host); }
