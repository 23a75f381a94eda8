#include "ipc/socket.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "ipc/abstract_address.hpp"

namespace weft::ipc {
namespace {

// One packet as the kernel takes it, with room for one descriptor.
struct Parcel {
  Parcel(const void* bytes, std::size_t length) : payload{const_cast<void*>(bytes), length} {}

  iovec payload;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &payload, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

Descriptor packet_socket(int flags) {
  return above_standard_streams(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
}

int flag_for(Wait wait) { return wait == Wait::yes ? 0 : MSG_DONTWAIT; }

// Anyone may connect to an abstract address, or take a free one, so each end checks the other.
Connection with_same_user(Descriptor socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) return {};
  if (peer.uid != geteuid()) {
    errno = EACCES;
    return {};
  }
  return {std::move(socket), peer.pid};
}

}  // namespace

Descriptor listen_at(std::string_view address) {
  const AbstractAddress local(address);
  Descriptor listener = packet_socket(SOCK_NONBLOCK);
  if (!listener || bind(listener.get(), local.get(), local.length) != 0) return {};
  if (listen(listener.get(), SOMAXCONN) != 0) return {};
  return listener;
}

Connection accept_from(int listener) {
  return with_same_user(above_standard_streams(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)));
}

Connection connect_to(std::string_view address, Wait wait) {
  const AbstractAddress remote(address);
  Descriptor socket = packet_socket(wait == Wait::yes ? 0 : SOCK_NONBLOCK);
  if (!socket || TEMP_FAILURE_RETRY(connect(socket.get(), remote.get(), remote.length)) != 0) return {};
  return with_same_user(std::move(socket));
}

std::pair<Descriptor, Descriptor> socket_pair(int type) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data());
  return {above_standard_streams(ends[0]), above_standard_streams(ends[1])};
}

bool send_packet(int socket, std::span<const std::uint8_t> bytes, int attachment, Wait wait) {
  Parcel parcel(bytes.data(), bytes.size());
  if (attachment < 0) {
    parcel.header.msg_controllen = 0;
  } else {
    cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
    rights->cmsg_len = CMSG_LEN(sizeof attachment);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.header, MSG_NOSIGNAL | flag_for(wait))) >= 0;
}

Packet receive_packet(int socket, Wait wait) {
  std::array<std::uint8_t, largest_packet> bytes;
  Parcel parcel(bytes.data(), bytes.size());
  // A peer that has closed with packets unread is reported once as a reset, ahead of the packets that it sent.
  ssize_t length = 0;
  do {
    length = recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC | flag_for(wait));
  } while (length < 0 && (errno == EINTR || errno == ECONNRESET));
  if (length <= 0) return {.closed = length == 0 || errno != EAGAIN};

  int attachment = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header); rights && rights->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&attachment, CMSG_DATA(rights), sizeof attachment);
  }
  return {{bytes.begin(), bytes.begin() + length}, above_standard_streams(attachment)};
}

}  // namespace weft::ipc
