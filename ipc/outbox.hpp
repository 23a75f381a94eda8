// Outbox sends packets in order and never waits: it keeps those for which the socket has no room.
#pragma once

#include <cerrno>
#include <list>

#include "ipc/socket.hpp"

namespace weft::ipc {

class Outbox {
 public:
  void send(int socket, std::vector<std::uint8_t> packet) {
    waiting_.push_back(std::move(packet));
    flush(socket);
  }

  // Packets for a peer that has gone are dropped.
  void flush(int socket) {
    while (!empty() && (send_packet(socket, waiting_.front(), -1, Wait::no) || errno != EAGAIN)) waiting_.pop_front();
  }

  bool empty() const { return waiting_.empty(); }

 private:
  std::list<std::vector<std::uint8_t>> waiting_;
};

}  // namespace weft::ipc
