// The system calls of the fast path. Those of the C library are cancellation points, which costs two locked
// instructions each in a process with threads, and would let a cancelled thread leave a frame half sent.
#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <span>

namespace weft::tcp {

inline ssize_t send_bytes(int socket, const void* bytes, std::size_t size) {
  return syscall(SYS_sendto, socket, bytes, size, MSG_NOSIGNAL, nullptr, 0);
}

inline ssize_t receive_bytes(int socket, std::span<std::byte> into) {
  return syscall(SYS_recvfrom, socket, into.data(), into.size(), 0, nullptr, nullptr);
}

inline ssize_t send_pieces(int socket, std::span<iovec> pieces) {
  const msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
  return syscall(SYS_sendmsg, socket, &message, MSG_NOSIGNAL);
}

inline ssize_t receive_pieces(int socket, std::span<iovec> pieces) {
  msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
  return syscall(SYS_recvmsg, socket, &message, 0);
}

}  // namespace weft::tcp
