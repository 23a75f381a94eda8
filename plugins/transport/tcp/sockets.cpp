#include "plugins/transport/tcp/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace weft::tcp {
namespace {

// A host that has vanished is noticed within a minute of silence.
constexpr int seconds_until_probes = 30;
constexpr int seconds_between_probes = 3;
// Only an idle connection is probed. Data on its way gets as long as nine probes take.
constexpr int milliseconds_of_silence = (seconds_until_probes + 9 * seconds_between_probes) * 1000;

union SocketAddress {
  sockaddr any;
  sockaddr_in version_4;
  sockaddr_in6 version_6;
};

SocketAddress socket_address(const Ip& ip, std::uint16_t port) {
  SocketAddress address{.version_6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
  if (ip.is_version_4()) {
    address.version_4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&address.version_4.sin_addr, ip.bytes.end() - sizeof(in_addr), sizeof(in_addr));
  } else {
    std::memcpy(&address.version_6.sin6_addr, ip.bytes.data(), sizeof(in6_addr));
  }
  return address;
}

SocketAddress local_address(int socket) {
  SocketAddress address{.version_6 = {}};
  socklen_t length = sizeof address;
  getsockname(socket, &address.any, &length);
  return address;
}

void set(const ipc::Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// A listener passes its options on to what it accepts.
ipc::Descriptor new_socket(const SocketAddress& address) {
  ipc::Descriptor made =
      ipc::above_standard_streams(socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!made) return made;
  set(made, IPPROTO_TCP, TCP_NODELAY, 1);
  // Loopback has no congestion, and a system's choice such as BBR would pace it with timers.
  constexpr std::string_view plainest = "reno";
  if (ip_of(address.any).is_loopback())
    setsockopt(made.get(), IPPROTO_TCP, TCP_CONGESTION, plainest.data(), plainest.size());
  set(made, SOL_SOCKET, SO_KEEPALIVE, 1);
  set(made, IPPROTO_TCP, TCP_KEEPIDLE, seconds_until_probes);
  set(made, IPPROTO_TCP, TCP_KEEPINTVL, seconds_between_probes);
  set(made, IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds_of_silence);
  return made;
}

}  // namespace

void require(bool succeeded, std::string_view attempt) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot " + std::string(attempt));
}

Ip ip_of(const sockaddr& address) {
  if (address.sa_family == AF_INET) return Ip::from(AF_INET, &reinterpret_cast<const sockaddr_in&>(address).sin_addr);
  return Ip::from(AF_INET6, &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
}

Ip local_ip(int socket) { return ip_of(local_address(socket).any); }

std::uint16_t local_port(int socket) { return ntohs(local_address(socket).version_4.sin_port); }

ipc::Descriptor listen_on(const std::vector<Ip>& ips, std::uint16_t port) {
  const Ip everywhere = std::ranges::all_of(ips, &Ip::is_version_4) ? *Ip::parse("0.0.0.0") : Ip{};
  const SocketAddress address = socket_address(ips.size() == 1 ? ips.front() : everywhere, port);
  ipc::Descriptor listener = new_socket(address);
  if (!listener) return {};
  if (address.any.sa_family == AF_INET6) set(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // Reuse lets a successor take the port while our connections linger. Set before a bind to any port, it would let two
  // processes draw the same one.
  set(listener, SOL_SOCKET, SO_REUSEADDR, port != 0);
  if (bind(listener.get(), &address.any, sizeof address) != 0 || listen(listener.get(), SOMAXCONN) != 0) return {};
  set(listener, SOL_SOCKET, SO_REUSEADDR, 1);
  return listener;
}

ipc::Descriptor accept_from(int listener) {
  return ipc::above_standard_streams(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

ipc::Descriptor begin_connecting(const Ip& ip, std::uint16_t port) {
  const SocketAddress address = socket_address(ip, port);
  ipc::Descriptor socket = new_socket(address);
  if (!socket || (connect(socket.get(), &address.any, sizeof address) != 0 && errno != EINPROGRESS)) return {};
  return socket;
}

void hang_up(ipc::Descriptor& socket) {
  if (socket) shutdown(socket.get(), SHUT_RDWR);
  socket.reset();
}

}  // namespace weft::tcp
