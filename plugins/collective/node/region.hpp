// Region is a part of one of the program's buffers, and Blocks gives the one that belongs to each rank.
#pragma once

#include <algorithm>
#include <tuple>

#include "ipc/copy.hpp"
#include "ipc/uncached_copy.hpp"
#include "plugins/collective/node/arena.hpp"
#include "schemas/datatypes.h"

namespace weft::node {

// Set before any buffer that is not plain is used.
extern const weft_datatype_services* datatypes;

// A copy to lines that another core has read last.
[[gnu::always_inline]] inline void deposit(std::byte* to, const std::byte* from, Bytes length) {
  length <= longest_stored ? ipc::copy(to, from, length) : ipc::copy_long_across_cores(to, from, length);
}
// A copy of bytes that another core has just written.
void fetch(std::byte* to, const std::byte* from, Bytes length);

struct Region {
  Region() = default;
  Region(const weft_buffer& buffer, Bytes offset, Bytes length) : buffer(&buffer), offset(offset), length(length) {}
  explicit Region(const weft_buffer& buffer) : Region(buffer, 0, buffer.size) {}
  Region(const Region&) = default;
  // Member by member. A wide load of what was just stored narrow waits for all earlier stores: the whole post before.
  Region& operator=(const Region& other) {  // NOLINT(bugprone-unhandled-self-assignment): it owns nothing
    std::tie(buffer, offset, length) = std::tie(other.buffer, other.offset, other.length);
    return *this;
  }

  // At most `size` bytes, from `start` on.
  Region part(Bytes start, Bytes size) const {
    return {*buffer, offset + std::min(start, length), std::clamp<Bytes>(length - start, 0, size)};
  }
  bool plain() const { return weft_is_plain(buffer) != 0; }
  // Of a plain one.
  std::byte* address() const { return static_cast<std::byte*>(buffer->address) + offset; }

  void pack(std::byte* to) const;
  void unpack(const std::byte* from) const;
  void copy_to(const Region& to) const;

  const weft_buffer* buffer;
  Bytes offset;
  Bytes length;
};

class Blocks {
 public:
  Blocks() = default;
  Blocks(const Blocks&) = default;
  // As a Region's.
  Blocks& operator=(const Blocks& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    std::tie(buffers_, each_, starts_, kind_) = std::tie(other.buffers_, other.each_, other.starts_, other.kind_);
    return *this;
  }
  // Back to back, as far as the buffer reaches.
  static Blocks even(const weft_buffer& buffer, Bytes each) { return {&buffer, each, nullptr, Kind::even}; }
  // `starts` has one more entry than there are ranks.
  static Blocks uneven(const weft_buffer& buffer, const Bytes* starts) { return {&buffer, 0, starts, Kind::uneven}; }
  static Blocks listed(const weft_buffer* buffers) { return {buffers, 0, nullptr, Kind::listed}; }
  // The whole buffer, whichever rank is asked about.
  static Blocks same(const weft_buffer& buffer) { return {&buffer, 0, nullptr, Kind::same}; }

  Region operator[](int rank) const {
    if (kind_ == Kind::even) return Region(*buffers_).part(rank * each_, each_);
    if (kind_ == Kind::uneven) return {*buffers_, starts_[rank], starts_[rank + 1] - starts_[rank]};
    return Region(buffers_[kind_ == Kind::listed ? rank : 0]);
  }
  // The length of the longest, leaving out that of `except`.
  Bytes longest(int ranks, int except = -1) const;

 private:
  enum class Kind : std::uint8_t { even, uneven, listed, same };

  Blocks(const weft_buffer* buffers, Bytes each, const Bytes* starts, Kind kind)
      : buffers_(buffers), each_(each), starts_(starts), kind_(kind) {}

  const weft_buffer* buffers_;
  Bytes each_;
  const Bytes* starts_;
  Kind kind_;
};

}  // namespace weft::node
