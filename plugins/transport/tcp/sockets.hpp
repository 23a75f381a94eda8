// TCP sockets that never block and are close-on-exec. A call that fails returns nothing and leaves the cause in errno.
#pragma once

#include <sys/socket.h>

#include <string_view>

#include "ipc/descriptor.hpp"
#include "plugins/transport/tcp/address.hpp"

namespace weft::tcp {

// Throws std::system_error, from errno, unless `succeeded`.
void require(bool succeeded, std::string_view attempt);

Ip ip_of(const sockaddr& address);
Ip local_ip(int socket);
std::uint16_t local_port(int socket);

// Port 0 takes any. With several IPs it listens on all of the host's.
ipc::Descriptor listen_on(const std::vector<Ip>& ips, std::uint16_t port);
ipc::Descriptor accept_from(int listener);
ipc::Descriptor begin_connecting(const Ip& ip, std::uint16_t port);

// Ends the connection even if a forked child holds the socket too.
void hang_up(ipc::Descriptor& socket);

}  // namespace weft::tcp
