// Stencil copies the first few elements of an array from a list of where their words lie. For so few words, finding the
// way through a type's layouts would take longer than the copy.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kernel/datatype/pass.hpp"

namespace weft {

class Datatype;

class Stencil {
 public:
  // Null unless it would cover an element. It covers no more than `longest` bytes.
  static std::unique_ptr<Stencil> of(const Datatype& type, Bytes longest);

  // Only whole elements. The product wraps to less than the reciprocal just if the size divides the length.
  bool covers(Bytes length) const {
    return length <= reach_ && static_cast<std::uint32_t>(length) * reciprocal_ < reciprocal_;
  }
  void pack(const std::byte* base, std::byte* to, Bytes length) const { pack_(*this, to, base, length); }
  void unpack(std::byte* base, const std::byte* from, Bytes length) const { unpack_(*this, base, from, length); }

 private:
  static constexpr Count most_words = 32;
  // Two lists go over the packed lines twice, so the type's own loop wins sooner.
  static constexpr Count most_mixed_words = 16;
  using Kernel = void (*)(const Stencil&, std::byte* to, const std::byte* from, Bytes length);

  // Words have one of two widths. The narrow one divides every run, and a run's last wide word may overlap another.
  struct Widths {
    Bytes wide;
    Bytes narrow;
    Bytes for_run(const Move& run) const { return run.width >= wide ? wide : narrow; }
    Count words_in(std::span<const Move> runs) const;
  };
  struct Word {
    std::int32_t memory = 0;
    std::uint32_t packed = UINT32_MAX;  // an unused one ends its list
  };

  static Widths best_widths(std::span<const Move> runs);
  template <Bytes Wide, Bytes Narrow, bool Packs>
  static void copy(const Stencil& stencil, std::byte* to, const std::byte* from, Bytes length);
  template <Bytes Wide, Bytes Narrow>
  void choose_kernels(Widths widths);

  std::int32_t reach_ = 0;
  std::uint32_t reciprocal_ = 0;  // of the element's size: 2^32 over it, rounded up
  Kernel pack_ = nullptr;
  Kernel unpack_ = nullptr;
  // The wide ones from the front and the narrow ones from the back, each in their packed order.
  std::array<Word, most_words + 1> words_;
};

}  // namespace weft
