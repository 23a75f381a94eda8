// A sentinel is a variable whose address has a meaning, such as MPI_IN_PLACE. The program defines most of them too, in
// common blocks, and the loader makes its definition the library's.
#pragma once

// For a definition. No linker finds the program's own more strictly aligned.
#define WEFT_SENTINEL __attribute__((visibility("default"), aligned(64)))

namespace weft::fortran {

struct Sentinel {
  constexpr Sentinel(void* shared) : plain(shared), typed(shared) {}
  constexpr Sentinel(void* plain, void* typed) : plain(plain), typed(typed) {}

  bool is(const void* address) const { return address == plain || address == typed; }

  void* plain;  // of mpif.h and the module mpi
  void* typed;  // of the module mpi_f08
};

}  // namespace weft::fortran
