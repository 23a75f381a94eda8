#include "tools/mpiexec/tree/tcp.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

Endpoint endpoint_of(const std::string& numeric_address, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  require(getaddrinfo(numeric_address.c_str(), std::to_string(port).c_str(), &hints, &found) == 0, "read an address");
  return {found, freeaddrinfo};
}

// The two systems watch each other, so that agents sleep, and a host whose job is only suspended stays alive.
ipc::Descriptor open_socket(int family, Seconds patience) {
  ipc::Descriptor made(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!made) return made;
  const double seconds = std::min(patience.count(), 86400.0);
  set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(made, SOL_SOCKET, SO_RCVBUF, 1 << 20);  // or as much as is allowed, which is usually 208 KiB
  set_option(made, SOL_SOCKET, SO_KEEPALIVE, 1);
  for (const int period : {TCP_KEEPIDLE, TCP_KEEPINTVL})
    set_option(made, IPPROTO_TCP, period, std::max(1.0, seconds / 6));
  set_option(made, IPPROTO_TCP, TCP_USER_TIMEOUT, std::max(1.0, seconds * 1000));
  return made;
}

void set_option(const ipc::Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

}  // namespace weft::launch
