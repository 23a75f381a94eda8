// AbstractAddress names a Unix socket without making a file.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <string_view>

namespace weft::ipc {

struct AbstractAddress {
  explicit AbstractAddress(std::string_view name)
      : length(offsetof(sockaddr_un, sun_path) + 1 + name.copy(address.sun_path + 1, sizeof address.sun_path - 1)) {}
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t length;
};

}  // namespace weft::ipc
