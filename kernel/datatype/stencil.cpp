#include "kernel/datatype/stencil.hpp"

#include <cstring>

#include "kernel/datatype/blocks.hpp"
#include "kernel/datatype/pass.hpp"

namespace weft {

template <Bytes Width, bool Packs>
void Stencil::copy(const Stencil& stencil, std::byte* to, const std::byte* from, Bytes length) {
  const Address memory = address_of(Packs ? from : to);
  const Address start = address_of(Packs ? to : from);
#pragma GCC unroll 32
  for (Count index = 0; index < most_words; ++index) {
    if (index * Width == length) return;
    const Address word = memory + stencil.places_[index];
    const Address packed = start + index * Width;
    std::memcpy(pointer_to(Packs ? packed : word), pointer_to(Packs ? word : packed), Width);
  }
}

template <Bytes Width>
void Stencil::choose_kernels() {
  if constexpr (Width > 1) {
    if (width_ < Width) return choose_kernels<Width / 2>();
  }
  pack_ = copy<Width, true>;
  unpack_ = copy<Width, false>;
}

std::unique_ptr<Stencil> Stencil::of(const Datatype& type) {
  // The places of later elements must fit too.
  constexpr Bytes farthest = INT32_MAX / (most_words + 2);
  const auto is_near = [](Bytes offset) { return offset >= -farthest && offset <= farthest; };
  if (type.size() == 0 || type.size() > most_words * widest) return nullptr;
  if (!is_near(type.true_lower_bound()) || !is_near(type.true_extent()) || !is_near(type.extent())) return nullptr;
  std::array<weft_block, most_words> listed;
  const std::span blocks = std::span(listed).first(list_blocks(type, 0, type.size(), listed));
  Bytes lengths = widest;
  Bytes size = 0;
  for (const weft_block& block : blocks) {
    lengths |= block.length;
    size += block.length * block.count;
  }
  const Bytes width = lengths & -lengths;
  if (size != type.size() || size / width > most_words) return nullptr;

  auto stencil = std::make_unique<Stencil>();
  Count words = 0;
  for (const weft_block& block : blocks) {
    for (Count run = 0; run < block.count; ++run) {
      for (Bytes at = 0; at < block.length; at += width) {
        stencil->places_[words++] = static_cast<std::int32_t>(block.offset + run * block.stride + at);
      }
    }
  }
  for (Count word = words; word < most_words; ++word) {
    stencil->places_[word] = static_cast<std::int32_t>(stencil->places_[word - words] + type.extent());
  }
  stencil->width_ = width;
  stencil->reach_ = most_words * width;
  stencil->choose_kernels<widest>();
  return stencil;
}

}  // namespace weft
