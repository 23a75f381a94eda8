// Lender gives a socket the very pages of a payload, by way of a pipe, where a send would allocate, clear and fill new
// ones. The pages are then in use until the other end has read them.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>

#include "ipc/descriptor.hpp"
#include "plugins/transport/tcp/head_pages.hpp"

namespace weft::tcp {

// Whether this processor takes longer to copy a page than the system takes to pin it.
bool lending_pays();

// One for each lane. It serves one socket at a time, and the others copy meanwhile.
class Lender {
 public:
  // Payloads below `threshold` are not worth it. 0 lends none.
  explicit Lender(std::size_t threshold) : threshold_(threshold) {}

  bool would_lend(std::size_t size) const { return threshold_ != 0 && size >= threshold_ && waiting_ == 0; }
  // The last piece is the payload, and those before it are copied. Answers as sendmsg() does, and falls back on it. A
  // call after a short count must bring the rest of the same bytes.
  ssize_t send(int socket, std::span<iovec> pieces);
  // Before the socket is closed.
  void forget(int socket);

 private:
  bool fill(std::span<const iovec> pieces);
  ssize_t drain(int socket) const;

  std::size_t threshold_;
  HeadPages heads_;
  ipc::Descriptor inlet_;
  ipc::Descriptor outlet_;
  std::size_t waiting_ = 0;  // in the pipe
  int borrower_ = -1;
};

}  // namespace weft::tcp
