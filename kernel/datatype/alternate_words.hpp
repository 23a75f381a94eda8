// Copies every second word, such as the real parts of complex numbers, a vector at a time. Each function gives how many
// of the first words it has copied.
#pragma once

#include <utility>

#include "kernel/datatype/pass.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace weft {

// It reads the words in between, which another thread may be writing, and drops them. The last word is left, because
// nothing after it may be read.
template <class Word, std::size_t... Lane>
[[gnu::no_sanitize_thread, gnu::no_sanitize_address]] Count pack_alternate(Address to, Address from, Count count,
                                                                           std::index_sequence<Lane...>) {
  using Vector [[gnu::vector_size(Pass::widest_move), gnu::aligned(1), gnu::may_alias]] = Word;
  constexpr Count lanes = sizeof...(Lane);
  const auto* source = reinterpret_cast<const Vector*>(from);
  auto* target = reinterpret_cast<Vector*>(to);
  const Count vectors = (count - 1) / lanes;
#pragma GCC unroll 2
  for (Count index = 0; index < vectors; ++index) {
    target[index] = __builtin_shufflevector(source[2 * index], source[2 * index + 1], (2 * Lane)...);
  }
  return vectors * lanes;
}

#if defined(__x86_64__)
// The masked stores of other instruction sets are slower than single ones.
template <class Word>
[[gnu::target("avx512f")]] Count unpack_masked(Address to, Address from, Count count) {
  constexpr Count words = sizeof(__m256i) / sizeof(Word);
  Count done = 0;
  for (; done + words <= count; done += words, from += sizeof(__m256i), to += sizeof(__m512i)) {
    const __m256i packed = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    if constexpr (sizeof(Word) == 4) {
      _mm512_mask_storeu_epi32(pointer_to(to), 0x5555, _mm512_maskz_cvtepu32_epi64(0xff, packed));
    } else {
      const __m512i doubled = _mm512_set_epi64(3, 3, 2, 2, 1, 1, 0, 0);
      _mm512_mask_storeu_epi64(pointer_to(to), 0x55,
                               _mm512_maskz_permutexvar_epi64(0x55, doubled, _mm512_castsi256_si512(packed)));
    }
  }
  return done;
}
#endif

// It copies none unless the processor can leave the words in between alone.
template <class Word>
[[gnu::always_inline]] inline Count unpack_alternate([[maybe_unused]] Address to, [[maybe_unused]] Address from,
                                                     [[maybe_unused]] Count count) {
#if defined(__x86_64__)
  constexpr Count fewest = 32;
  if constexpr (sizeof(Word) >= 4) {
    if (count >= fewest && __builtin_cpu_supports("avx512f")) return unpack_masked<Word>(to, from, count);
  }
#endif
  return 0;
}

}  // namespace weft
