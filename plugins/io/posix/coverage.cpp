#include "plugins/io/posix/coverage.hpp"

#include <algorithm>
#include <bit>

namespace weft::posix {
namespace {

constexpr std::uint64_t all = ~std::uint64_t{0};

}  // namespace

Coverage::Coverage(Scratch& scratch, Stretch stretch)
    : origin_(stretch.first / word_bits * word_bits),
      words_(reinterpret_cast<std::uint64_t*>(scratch.reserve(room_for(stretch.size()))),
             (stretch.end - origin_ + word_bits - 1) / word_bits) {
  std::ranges::fill(words_, 0);
}

inline void Coverage::add_bits(std::uint64_t first, std::uint64_t count) {
  const std::uint64_t last = first + count - 1;
  const std::uint64_t head = all << first % word_bits;
  const std::uint64_t tail = all >> (word_bits - 1 - last % word_bits);
  std::uint64_t* const first_word = &words_[first / word_bits];
  std::uint64_t* const last_word = &words_[last / word_bits];
  if (first_word == last_word) {
    *first_word |= head & tail;
  } else {
    *first_word |= head;
    std::fill(first_word + 1, last_word, all);
    *last_word |= tail;
  }
}

void Coverage::add(Blocks blocks) {
  for_each_run(blocks, [this, origin = origin_](Bytes position, Bytes length) { add_bits(position - origin, length); });
}

Bytes Coverage::find(Bytes start, bool covered) const {
  const std::uint64_t flip = covered ? 0 : all;
  std::uint64_t wanted = all << start % word_bits;
  for (Count index = start / word_bits; index < std::ssize(words_); ++index, wanted = all) {
    if (const std::uint64_t found = (words_[index] ^ flip) & wanted) return index * word_bits + std::countr_zero(found);
  }
  return std::ssize(words_) * word_bits;
}

void Coverage::list(std::vector<weft_block>& runs) const {
  for (Bytes first = find(0, true); first < std::ssize(words_) * word_bits;) {
    const Bytes end = find(first, false);
    runs.push_back({origin_ + first, end - first, 1, 0});
    first = find(end, true);
  }
}

}  // namespace weft::posix
