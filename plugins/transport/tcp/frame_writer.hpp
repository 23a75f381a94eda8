// FrameWriter sends each frame at once, and holds the rest of the one that the socket had no room for.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plugins/transport/tcp/frame_reader.hpp"
#include "plugins/transport/tcp/lender.hpp"

namespace weft::tcp {

// Its calls return false, with errno set, if the connection has failed.
class FrameWriter {
 public:
  bool idle() const { return copied_.empty() && payload_.empty(); }
  bool holds_payload() const { return !payload_.empty(); }

  // Only while idle.
  bool write(int socket, const Prefix& prefix, const weft_frame& frame, Lender& lender);
  // Only while not idle. Sets `moved` if any byte left.
  bool resume(int socket, Lender& lender, bool& moved);

 private:
  std::vector<std::byte> copied_;
  std::span<const std::byte> payload_;
  bool lending_ = false;
};

}  // namespace weft::tcp
