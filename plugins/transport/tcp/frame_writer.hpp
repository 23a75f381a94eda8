// FrameWriter sends each frame in one system call, and holds the rest of the one that the socket had no room for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schemas/transport.h"

namespace weft::tcp {

// Its calls return false, with errno set, if the connection has failed.
class FrameWriter {
 public:
  bool idle() const { return copied_.empty() && payload_.empty(); }

  // Only while idle.
  bool write(int socket, const weft_frame& frame);
  // Only while not idle. Sets `moved` if any byte left.
  bool resume(int socket, bool& moved);

  // Of the frame whose payload is held, until it is taken from here.
  std::optional<std::uint64_t> token;

 private:
  std::vector<std::byte> copied_;
  std::span<const std::byte> payload_;
};

}  // namespace weft::tcp
