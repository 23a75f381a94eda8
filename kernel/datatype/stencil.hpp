// Stencil copies the start of an array's packed form from a list of where its words lie. For so few words, finding the
// way through a type's layouts would take longer than the copy.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "kernel/object/units.hpp"

namespace weft {

class Datatype;

class Stencil {
 public:
  // Null unless it would cover an element.
  static std::unique_ptr<Stencil> of(const Datatype& type);

  bool covers(Bytes length) const { return length <= reach_ && (length & (width_ - 1)) == 0; }
  void pack(const std::byte* base, std::byte* to, Bytes length) const { pack_(*this, to, base, length); }
  void unpack(std::byte* base, const std::byte* from, Bytes length) const { unpack_(*this, base, from, length); }

 private:
  static constexpr Count most_words = 32;
  static constexpr Bytes widest = 16;
  using Kernel = void (*)(const Stencil&, std::byte* to, const std::byte* from, Bytes length);

  template <Bytes Width, bool Packs>
  static void copy(const Stencil& stencil, std::byte* to, const std::byte* from, Bytes length);
  template <Bytes Width>
  void choose_kernels();

  Bytes reach_ = 0;
  Bytes width_ = widest;
  Kernel pack_ = nullptr;
  Kernel unpack_ = nullptr;
  std::array<std::int32_t, most_words> places_{};
};

}  // namespace weft
