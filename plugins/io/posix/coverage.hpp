// Coverage records which bytes of an image have been written, so that those between them are left alone in the file.
#pragma once

#include <vector>

#include "plugins/io/posix/blocks.hpp"

namespace weft::posix {

// A bit for each byte. Counting bytes would not do: ranks may write the same ones.
class Coverage {
 public:
  Coverage() = default;
  Coverage(Scratch& scratch, Stretch stretch);

  static Bytes room_for(Bytes stretch_size) { return (stretch_size / word_bits + 2) * (word_bits / 8); }

  void add(Blocks blocks);
  // Appends the longest runs that are covered.
  void list(std::vector<weft_block>& runs) const;

 private:
  static constexpr Bytes word_bits = 64;

  void add_bits(std::uint64_t first, std::uint64_t count);
  // The first bit from `start` on that is as wanted, or the number of bits.
  Bytes find(Bytes start, bool covered) const;

  Bytes origin_ = 0;
  std::span<std::uint64_t> words_;
};

}  // namespace weft::posix
