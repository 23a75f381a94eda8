#include "kernel/datatype/shuffle.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "ipc/prefetch.hpp"
#include "kernel/datatype/blocks.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace weft {

#if defined(__x86_64__)
#define WEFT_PERMUTING __attribute__((target("avx512vbmi,avx512vbmi2,avx512bw,bmi2")))

namespace {

// A step takes about as long as this many moves, less one.
constexpr Count fewest_moves_in_step = 5;
// The packed bytes may be in the caches of a far core.
constexpr Bytes fetching_lead = 3 << 10;
// A long array is beyond the second cache, and the processor's own prefetching falls short of masked accesses.
constexpr Count steps_ahead = 32;
constexpr Bytes endless = std::numeric_limits<Bytes>::max();

Count moves_in(const Move& run) {
  return run.width / Pass::widest_move + std::min(std::popcount<std::uint64_t>(run.width % Pass::widest_move), 2);
}

}  // namespace

std::unique_ptr<Shuffle> Shuffle::of(const Datatype& type, const Layout& layout) {
  if (!__builtin_cpu_supports("avx512vbmi2")) return nullptr;
  const auto* row = as<Repetition>(&layout);
  if (row == nullptr) return of_cells(type, type.size(), type.extent(), endless);
  return of_cells(type, row->element().size(), row->stride(), row->continues_at(type.extent()) ? endless : type.size());
}

std::unique_ptr<Shuffle> Shuffle::of_cells(const Datatype& type, Bytes size, Bytes stride, Bytes reach) {
  if (size > vector) return nullptr;
  const MoveList runs = first_runs(type, size);
  if (runs.empty()) return nullptr;
  const Bytes start = std::ranges::min(runs, {}, &Move::memory).memory;
  Bytes span = 0;
  Count moves = 0;
  for (const Move& run : runs) {
    span = std::max(span, run.memory + run.width - start);
    moves += moves_in(run);
  }
  if (span > window) return nullptr;
  const Count cells = stride > 0 ? std::min(vector / size, (window - span) / stride + 1) : 1;
  if (cells * moves < fewest_moves_in_step) return nullptr;

  auto shuffle = std::make_unique<Shuffle>();
  shuffle->in_vector_.fill(gap);
  for (Count cell = 0; cell < cells; ++cell) {
    for (const Move& run : runs) {
      for (Bytes byte = 0; byte < run.width; ++byte) {
        const Bytes place = cell * stride + run.memory - start + byte;
        if (shuffle->in_vector_[place] != gap) return nullptr;  // it is sent twice
        shuffle->in_vector_[place] = shuffle->packed_step_;
        shuffle->in_window_[shuffle->packed_step_++] = place;
      }
    }
  }
  shuffle->start_ = start;
  shuffle->memory_step_ = cells * stride;
  shuffle->cell_size_ = size;
  shuffle->stride_ = stride;
  shuffle->reach_ = reach;
  return shuffle;
}

template <Direction Way>
[[gnu::always_inline]] WEFT_PERMUTING inline void Shuffle::take_steps(Address memory, Address packed, Bytes length,
                                                                      bool is_long) const {
  const __m512i order = _mm512_load_si512(in_window_.data());
  const __m512i lower = _mm512_load_si512(in_vector_.data());
  const __m512i upper = _mm512_load_si512(&in_vector_[vector]);
  // The vector begins `early` bytes before the packed ones.
  const auto step = [&](Bytes part, Bytes early) WEFT_PERMUTING __attribute__((always_inline)) {
    const __m512i shift = _mm512_set1_epi8(static_cast<char>(early));
    const __m512i end = _mm512_set1_epi8(static_cast<char>(part));
    const __mmask64 first = _mm512_cmplt_epu8_mask(lower, end);
    const __mmask64 second = _mm512_cmplt_epu8_mask(upper, end);
    const __mmask64 taken = _bzhi_u64(UINT64_MAX, part) << early;
    if constexpr (Way == Direction::pack) {
      const __m512i front = _mm512_maskz_loadu_epi8(first, pointer_to(memory));
      const __m512i back = _mm512_maskz_loadu_epi8(second, pointer_to(memory + vector));
      const __m512i sources = _mm512_maskz_expand_epi8(taken, order);
      _mm512_mask_storeu_epi8(pointer_to(packed - early), taken, _mm512_permutex2var_epi8(front, sources, back));
    } else {
      const __m512i bytes = _mm512_maskz_loadu_epi8(taken, pointer_to(packed - early));
      const __m512i front = _mm512_maskz_permutexvar_epi8(first, _mm512_add_epi8(lower, shift), bytes);
      const __m512i back = _mm512_maskz_permutexvar_epi8(second, _mm512_add_epi8(upper, shift), bytes);
      _mm512_mask_storeu_epi8(pointer_to(memory), first, front);
      _mm512_mask_storeu_epi8(pointer_to(memory + vector), second, back);
    }
  };
  const Bytes packed_step = packed_step_;
  const Bytes memory_step = memory_step_;
  if constexpr (Way == Direction::unpack) {
    for (Bytes at = Layout::fetched_by_reader; at < std::min(length, fetching_lead); at += vector) {
      ipc::prefetch_to_read(pointer_to(packed + at));
    }
  }
  for (; length > packed_step; length -= packed_step, packed += packed_step, memory += memory_step) {
    // The end of a long message's fragment fetches for the next, but only to read.
    if (Way == Direction::pack ? is_long : length > steps_ahead * packed_step) {
      for (const Bytes half : {Bytes{0}, vector}) {
        std::byte* const later = pointer_to(memory + steps_ahead * memory_step + half);
        Way == Direction::pack ? ipc::prefetch_to_read(later) : ipc::prefetch_to_write(later);
      }
    }
    if (Way == Direction::unpack && length > fetching_lead) ipc::prefetch_to_read(pointer_to(packed + fetching_lead));
    step(packed_step, 0);
  }
  // Even a masked access takes the next line from a core that is using it.
  const auto into_line = static_cast<Bytes>(packed % vector);
  step(length, into_line + length <= vector ? into_line : 0);
}

WEFT_PERMUTING void Shuffle::pack(Address memory, Address packed, Bytes length, bool is_long) const {
  take_steps<Direction::pack>(memory, packed, length, is_long);
}

WEFT_PERMUTING void Shuffle::unpack(Address memory, Address packed, Bytes length) const {
  take_steps<Direction::unpack>(memory, packed, length, false);
}
#else
std::unique_ptr<Shuffle> Shuffle::of(const Datatype& /*type*/, const Layout& /*layout*/) { return nullptr; }
void Shuffle::pack(Address /*memory*/, Address /*packed*/, Bytes /*length*/, bool /*is_long*/) const {
  __builtin_unreachable();
}
void Shuffle::unpack(Address /*memory*/, Address /*packed*/, Bytes /*length*/) const { __builtin_unreachable(); }
#endif

}  // namespace weft
