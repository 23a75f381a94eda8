// The TCP transport's side of the plugin contract.
#include <fmt/core.h>
#include <sodium.h>
#include <sys/utsname.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "plugins/transport/tcp/interfaces.hpp"
#include "plugins/transport/tcp/lane.hpp"
#include "plugins/transport/tcp/sockets.hpp"

struct weft_lane : weft::tcp::Lane {
  using Lane::Lane;
};

struct weft_transport {
  weft::tcp::Address address;
  std::vector<std::unique_ptr<weft_lane>> lanes;
};

namespace weft::tcp {
namespace {

const weft_host* host = nullptr;

ipc::Descriptor listen_for_lane(const Address& own, const Address& former) {
  const std::size_t lane = own.ports.size();
  ipc::Descriptor listener = lane < former.ports.size() ? listen_on(own.ips, former.ports[lane]) : ipc::Descriptor();
  std::int64_t port = host->setting_number(host, "first_port");
  if (port != 0 && lane > 0) port = std::max<std::int64_t>(port, own.ports.back());
  for (; !listener; ++port) {
    listener = listen_on(own.ips, port);
    require(listener || (errno == EADDRINUSE && port != 0 && port < UINT16_MAX), "listen on a TCP port");
  }
  return listener;
}

weft_transport* open(const weft_transport_setup* setup) try {
  if (setup->lanes > Address::most_lanes) throw std::runtime_error(fmt::format("{} lanes are too many", setup->lanes));
  auto transport = std::make_unique<weft_transport>();
  Address& own = transport->address;
  utsname system{};
  uname(&system);
  own.host = system.nodename;
  own.ips = choose_ips(list_interfaces(), host->setting_text(host, "include"), host->setting_text(host, "exclude"),
                       setup->one_machine != 0);
  const Address former = Address::decode({static_cast<const char*>(setup->former_address), setup->former_address_size})
                             .value_or(Address{});
  for (Identity identity{setup->self, 0, std::to_array(setup->secret)}; identity.lane < setup->lanes; ++identity.lane) {
    ipc::Descriptor listener = listen_for_lane(own, former);
    own.ports.push_back(local_port(listener.get()));
    transport->lanes.push_back(std::make_unique<weft_lane>(*host, identity, own, std::move(listener)));
  }
  return transport.release();
} catch (const std::exception& failure) {
  host->explain_failure(host, failure.what());
  return nullptr;
}

constexpr weft_transport_calls calls{
    .open = open,
    .close = [](weft_transport* transport) noexcept { delete transport; },
    .address = [](weft_transport* transport, void* address) noexcept -> std::uint64_t {
      return transport->address.encode().copy(static_cast<char*>(address), WEFT_LARGEST_ADDRESS);
    },
    .lane = [](weft_transport* transport, std::uint32_t index) noexcept { return transport->lanes[index].get(); },
    .introduce = [](weft_lane* lane, weft_peer peer, const void* address,
                    std::uint64_t size) noexcept { lane->introduce(peer, {static_cast<const char*>(address), size}); },
    .post = [](weft_lane* lane, weft_peer peer, const weft_frame* frame) noexcept { return lane->post(peer, *frame); },
    .disconnect = [](weft_lane* lane, weft_peer peer) noexcept { lane->disconnect(peer); },
    .poll = [](weft_lane* lane, weft_transport_events* events) noexcept -> int { return lane->poll(*events); },
    .descriptor = [](weft_lane* lane) noexcept { return lane->descriptor(); },
    .arm = [](weft_lane* lane) noexcept { return lane->arm(); },
};

}  // namespace

WEFT_PLUGIN_ENTRY(transport, services) {
  host = services;
  if (sodium_init() >= 0) return &calls;
  host->explain_failure(host, "libsodium cannot start");
  return nullptr;
}

}  // namespace weft::tcp
