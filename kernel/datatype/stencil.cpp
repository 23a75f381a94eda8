#include "kernel/datatype/stencil.hpp"

#include <algorithm>
#include <cstring>

#include "kernel/datatype/blocks.hpp"

namespace weft {

template <Bytes Wide, Bytes Narrow, bool Packs>
void Stencil::copy(const Stencil& stencil, std::byte* to, const std::byte* from, Bytes length) {
  const auto copy_word = [&](const Word& word, Bytes packed, Bytes width) __attribute__((always_inline)) {
    if (packed >= length) return false;
    std::memcpy(pointer_to(address_of(to) + (Packs ? packed : word.memory)),
                pointer_to(address_of(from) + (Packs ? word.memory : packed)), width);
    return true;
  };
  if constexpr (Wide == Narrow) {
#pragma GCC unroll 32
    for (Count index = 0; index < most_words; ++index) {
      if (!copy_word(stencil.words_[index], index * Wide, Wide)) return;
    }
  } else {
    const auto copy_list = [&](auto words, Bytes width) __attribute__((always_inline)) {
      while (copy_word(words[0], words[0].packed, width) && copy_word(words[1], words[1].packed, width)) words += 2;
    };
    copy_list(stencil.words_.begin(), Wide);
    copy_list(stencil.words_.rbegin(), Narrow);
  }
}

template <Bytes Wide, Bytes Narrow>
void Stencil::choose_kernels(Widths widths) {
  if constexpr (Narrow > 1) {
    if (widths.wide < Wide) return choose_kernels<Wide / 2, std::min(Narrow, Wide / 2)>(widths);
    if (widths.narrow < Narrow) return choose_kernels<Wide, Narrow / 2>(widths);
  }
  pack_ = copy<Wide, Narrow, true>;
  unpack_ = copy<Wide, Narrow, false>;
}

Count Stencil::Widths::words_in(std::span<const Move> runs) const {
  Count words = 0;
  for (const Move& run : runs) words += (run.width + for_run(run) - 1) / for_run(run);
  return words;
}

Stencil::Widths Stencil::best_widths(std::span<const Move> runs) {
  Bytes lengths = Pass::widest_move;
  for (const Move& run : runs) lengths |= run.width;
  const Bytes narrow = lengths & -lengths;
  Widths best{narrow, narrow};
  for (Widths tried = best; tried.wide <= Pass::widest_move; tried.wide *= 2) {
    if (tried.words_in(runs) < best.words_in(runs)) best = tried;
  }
  return best;
}

std::unique_ptr<Stencil> Stencil::of(const Datatype& type, Bytes longest) {
  // The places of later elements must fit too.
  constexpr Bytes farthest = INT32_MAX / (most_words + 2);
  const auto is_near = [](Bytes offset) { return offset >= -farthest && offset <= farthest; };
  // A size of 1 has no reciprocal of 32 bits.
  if (type.size() < 2 || type.size() > std::min(most_words * Pass::widest_move, longest)) return nullptr;
  if (!is_near(type.true_lower_bound()) || !is_near(type.true_extent()) || !is_near(type.extent())) return nullptr;
  const MoveList listed = first_runs(type, type.size());
  const std::span runs(listed.data(), listed.size());
  if (runs.empty()) return nullptr;
  const Widths widths = best_widths(runs);
  const Count words = widths.words_in(runs);
  if (words > most_words) return nullptr;
  const Count fitting = (widths.wide == widths.narrow ? most_words : most_mixed_words) / words;
  const Count elements = std::clamp<Count>(fitting, 1, longest / type.size());

  auto stencil = std::make_unique<Stencil>();
  auto wide = stencil->words_.begin();
  auto narrow = stencil->words_.rbegin();
  for (Count element = 0; element < elements; ++element) {
    for (const Move& run : runs) {
      const Bytes width = widths.for_run(run);
      for (Bytes done = 0; done < run.width; done += width) {
        const Bytes at = std::min(done, run.width - width);
        (width == widths.wide ? *wide++ : *narrow++) = {
            static_cast<std::int32_t>(element * type.extent() + run.memory + at),
            static_cast<std::uint32_t>(element * type.size() + run.packed + at)};
      }
    }
  }
  stencil->reach_ = static_cast<std::int32_t>(elements * type.size());
  stencil->reciprocal_ = UINT32_MAX / type.size() + 1;
  stencil->choose_kernels<Pass::widest_move, Pass::widest_move>(widths);
  return stencil;
}

}  // namespace weft
