// What both ends of a connection between agents do with its socket, until a Wire takes that over.
#pragma once

#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <string>

#include "tools/mpiexec/event_loop.hpp"

namespace weft::launch {

using Endpoint = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Endpoint endpoint_of(const std::string& numeric_address, int port);
// It never waits, and breaks when the other host has been silent for the patience.
ipc::Descriptor open_socket(int family, Seconds patience);
void set_option(const ipc::Descriptor& socket, int level, int name, int value);

// The socket stays quiet until it has a whole message, or has broken.
template <class Message>
void await(const ipc::Descriptor& socket) {
  set_option(socket, SOL_SOCKET, SO_RCVLOWAT, sizeof(Message));
}

enum class Reading : std::uint8_t { early, done, failed };

template <class Message>
Reading read_whole(const ipc::Descriptor& socket, Message& message) {
  errno = ECONNRESET;
  const ssize_t length = recv(socket.get(), &message, sizeof message, 0);
  if (length < 0 && errno == EAGAIN) return Reading::early;
  if (length != sizeof message) return Reading::failed;
  await<char>(socket);
  return Reading::done;
}

// A new connection has room for it.
template <class Message>
bool write_whole(const ipc::Descriptor& socket, const Message& message) {
  return send(socket.get(), &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

}  // namespace weft::launch
