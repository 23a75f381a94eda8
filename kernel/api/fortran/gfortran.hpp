// The data that gfortran, from version 8 on, keeps about arrays and derived types. Programs pass the first to mpi_f08,
// and those built for MPICH or Open MPI ask its library for the second.
#pragma once

#include <cstddef>

namespace weft::fortran {

struct Descriptor {
  struct Dimension {
    std::ptrdiff_t stride;  // in spans
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t upper_bound;
  };

  void* base;
  std::size_t offset;
  std::size_t element_size;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  std::ptrdiff_t span;
  Dimension dimensions[15];  // only `rank` of them are there
};

inline void* base_of(const void* descriptor) { return static_cast<const Descriptor*>(descriptor)->base; }

// True for a scalar, and for most arrays that have no gaps.
[[gnu::always_inline]] inline bool is_whole(const void* descriptor) {
  const auto& array = *static_cast<const Descriptor*>(descriptor);
  if (array.rank == 0) return true;
  const Descriptor::Dimension* dimension = array.dimensions;
  if (dimension->stride != 1 || array.span != static_cast<std::ptrdiff_t>(array.element_size)) return false;
  for (; dimension + 1 < array.dimensions + array.rank; ++dimension) {
    if (dimension[1].stride != dimension->stride * (dimension->upper_bound - dimension->lower_bound + 1)) return false;
  }
  return true;
}

template <std::size_t size>
struct Storage {
  static void copy(const void* from, void* to) { __builtin_memcpy(to, from, size); }

  alignas(int) char bytes[size];
};

// What a polymorphic variable knows of its type.
struct TypeTable {
  int hash;
  std::size_t size;
  const TypeTable* parent;
  const void* initial_value;
  void (*copy)(const void* from, void* to);
  void* finalize = nullptr;
  void* deallocate = nullptr;
};

}  // namespace weft::fortran
