#include "plugins/transport/tcp/frame_writer.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "plugins/transport/tcp/system_calls.hpp"

namespace weft::tcp {
namespace {

// Up to here, joining the pieces costs less than having the kernel gather them.
constexpr std::size_t largest_joined = 4096;

iovec piece(const void* bytes, std::size_t size) { return {const_cast<void*>(bytes), size}; }

std::span<const std::byte> bytes_of(iovec piece) {
  return {static_cast<const std::byte*>(piece.iov_base), piece.iov_len};
}

// Takes from `count` what falls within `size`.
std::size_t spend(ssize_t& count, std::size_t size) {
  const std::size_t spent = std::min<std::size_t>(count, size);
  count -= spent;
  return spent;
}

ssize_t send_joined(int socket, std::span<const iovec> pieces) {
  std::array<std::byte, largest_joined> joined;
  auto* end = joined.begin();
  for (const iovec& each : pieces) end = std::ranges::copy(bytes_of(each), end).out;
  return send_bytes(socket, joined.data(), end - joined.begin());
}

}  // namespace

bool FrameWriter::write(int socket, const Prefix& prefix, const weft_frame& frame, Lender& lender) {
  std::array pieces{piece(&prefix, sizeof prefix), piece(frame.head, frame.head_size),
                    piece(frame.payload, frame.payload_size)};
  const std::size_t size = sizeof prefix + frame.head_size + frame.payload_size;
  lending_ = prefix.kind == Prefix::Kind::lent_frame;
  ssize_t count = lending_                 ? lender.send(socket, pieces)
                  : size <= largest_joined ? send_joined(socket, pieces)
                                           : send_pieces(socket, pieces);
  if (count == static_cast<ssize_t>(size)) [[likely]] {
    return true;
  }
  if (count < 0 && errno != EAGAIN) return false;
  count = std::max<ssize_t>(count, 0);
  for (const iovec& each : {pieces[0], pieces[1]}) {
    const auto rest = bytes_of(each).subspan(spend(count, each.iov_len));
    copied_.insert(copied_.end(), rest.begin(), rest.end());
  }
  payload_ = bytes_of(pieces[2]).subspan(count);
  bool moved = false;
  return !lending_ || resume(socket, lender, moved);
}

bool FrameWriter::resume(int socket, Lender& lender, bool& moved) {
  do {
    std::array pieces{piece(copied_.data(), copied_.size()), piece(payload_.data(), payload_.size())};
    ssize_t count = lending_ ? lender.send(socket, pieces) : send_pieces(socket, pieces);
    if (count <= 0) return count == 0 || errno == EAGAIN;
    moved = true;
    copied_ = std::vector(copied_.begin() + spend(count, copied_.size()), copied_.end());
    payload_ = payload_.subspan(count);
  } while (lending_ && !idle());
  return true;
}

}  // namespace weft::tcp
