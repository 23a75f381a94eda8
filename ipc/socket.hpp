// Packet sockets between processes of one user. They have abstract addresses, so no file is ever left behind.
// Every descriptor is close-on-exec. A call that fails returns nothing and leaves the cause in errno.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ipc/descriptor.hpp"

namespace weft::ipc {

constexpr std::size_t largest_packet = 8192;

struct Connection {
  Descriptor socket;
  pid_t peer = 0;  // 0 if the peer's pid namespace is out of sight
};

enum class Wait : bool { no, yes };

Descriptor listen_at(std::string_view address);
// Never waits. Both ends fail with EACCES if the other belongs to another user.
Connection accept_from(int listener);
// A connection made without waiting never waits later either.
Connection connect_to(std::string_view address, Wait wait = Wait::yes);

// Two ends of a SOCK_SEQPACKET or SOCK_STREAM connection.
std::pair<Descriptor, Descriptor> socket_pair(int type);

// `attachment`, unless negative, is a descriptor that the receiver gets a copy of.
bool send_packet(int socket, std::span<const std::uint8_t> bytes, int attachment = -1, Wait wait = Wait::yes);

struct Packet {
  std::vector<std::uint8_t> bytes;
  Descriptor attachment;
  bool closed = false;  // the peer has gone, and all that it sent has been received
};

// The packet has no bytes if none has arrived.
Packet receive_packet(int socket, Wait wait);

}  // namespace weft::ipc
