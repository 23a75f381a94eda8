#include "ipc/letter.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

namespace weft::ipc {
namespace {

// The number of parts, and then the size of each.
using Heading = std::array<std::uint32_t, 16>;

// `move` sends or receives some of what is left from an offset on, and never waits.
bool move_all(int socket, short event, std::size_t size, Nanoseconds deadline, auto move) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = move(done);
    if (moved > 0) {
      done += moved;
      continue;
    }
    if (moved == 0) errno = EPIPE;
    if (errno != EAGAIN && errno != EINTR) return false;
    const Nanoseconds left = deadline - now();
    if (left <= 0) {
      errno = ETIMEDOUT;
      return false;
    }
    pollfd source{socket, event, 0};
    const timespec timeout = to_timespec(left);
    ppoll(&source, 1, deadline == never ? nullptr : &timeout, nullptr);
  }
  return true;
}

bool receive_all(int socket, std::span<std::byte> bytes, Nanoseconds deadline) {
  return move_all(socket, POLLIN, bytes.size(), deadline,
                  [&](std::size_t done) { return recv(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT); });
}

}  // namespace

bool send_letter(int socket, std::initializer_list<std::span<const std::byte>> parts, Nanoseconds deadline) {
  Heading heading{};
  std::vector<std::byte> bytes(sizeof heading);
  for (const auto part : parts) {
    if (++heading[0] == heading.size() || part.size() > UINT32_MAX) {
      errno = EMSGSIZE;
      return false;
    }
    heading[heading[0]] = part.size();
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  std::ranges::copy(part_of(&heading), bytes.begin());
  return move_all(socket, POLLOUT, bytes.size(), deadline, [&](std::size_t done) {
    return send(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

Letter receive_letter(int socket, Nanoseconds deadline) {
  Heading heading{};
  if (!receive_all(socket, std::as_writable_bytes(std::span(heading)), deadline)) return {};
  errno = EPROTO;
  if (heading[0] >= heading.size()) return {};
  Letter letter;
  for (const std::uint32_t size : std::span(heading).subspan(1, heading[0])) {
    if (!receive_all(socket, letter.emplace_back(size), deadline)) return {};
  }
  return letter;
}

}  // namespace weft::ipc
