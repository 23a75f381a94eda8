#include "ipc/knocker.hpp"

#include <cerrno>

#include "ipc/abstract_address.hpp"

namespace weft::ipc {

bool Knocker::open(std::string_view name) {
  socket_ = above_standard_streams(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const AbstractAddress address(name);
  return socket_ && bind(socket_.get(), address.get(), address.length) == 0;
}

void Knocker::clear() const {
  while (recv(socket_.get(), nullptr, 0, 0) == 0) {
  }
}

void Knocker::knock(std::string_view name) const {
  const AbstractAddress address(name);
  sendto(socket_.get(), nullptr, 0, MSG_NOSIGNAL, address.get(), address.length);
}

bool Knocker::is_open(std::string_view name) {
  const Descriptor probe = above_standard_streams(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const AbstractAddress address(name);
  return !probe || connect(probe.get(), address.get(), address.length) == 0 || errno != ECONNREFUSED;
}

}  // namespace weft::ipc
