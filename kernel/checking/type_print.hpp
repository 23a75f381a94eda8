// TypePrint is one word that stands for a type signature, so that two ranks can compare theirs.
#pragma once

#include <cstdint>
#include <string>

#include "kernel/datatype/buffer.hpp"

namespace weft {

class TypePrint {
 public:
  // It matches any other, as do MPI_BYTE and MPI_PACKED.
  TypePrint() = default;
  // Of the first `size` bytes. In the checking mode, the program's buffers keep their types.
  TypePrint(const Buffer& buffer, Bytes size);
  // The word travels in place of an address. A true address gives a print that matches any.
  static TypePrint from_word(std::uint64_t word);

  std::uint64_t word() const { return word_; }
  bool is_typed() const { return word_ != 0; }
  // For equal numbers of bytes.
  bool matches(TypePrint other) const;
  // "4 of MPI_INT", or "16 bytes of mixed types"
  std::string describe(Bytes size) const;

 private:
  // Null unless all of the data has that named type.
  const Datatype* basic() const;

  std::uint64_t word_ = 0;
};

}  // namespace weft
