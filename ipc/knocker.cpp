#include "ipc/knocker.hpp"

#include <sys/socket.h>
#include <sys/un.h>

namespace weft::ipc {
namespace {

struct Address {
  explicit Address(std::string_view name)
      : length(offsetof(sockaddr_un, sun_path) + 1 + name.copy(local.sun_path + 1, sizeof local.sun_path - 1)) {}
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&local); }

  sockaddr_un local{AF_UNIX, {}};
  socklen_t length;
};

}  // namespace

bool Knocker::open(std::string_view name) {
  socket_.reset(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const Address address(name);
  return socket_ && bind(socket_.get(), address.get(), address.length) == 0;
}

void Knocker::clear() const {
  while (recv(socket_.get(), nullptr, 0, 0) == 0) {
  }
}

void Knocker::knock(std::string_view name) const {
  const Address address(name);
  sendto(socket_.get(), nullptr, 0, MSG_NOSIGNAL, address.get(), address.length);
}

}  // namespace weft::ipc
