#include "ipc/knocker.hpp"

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

}  // namespace weft::ipc
