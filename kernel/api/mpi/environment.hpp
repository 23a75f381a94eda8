// The entry points that ask about the library and the machine, and those that need no state of MPI's.
#pragma once

#include <string>

#include "kernel/object/info.hpp"
#include "kernel/object/units.hpp"

namespace weft::mpi {

Result<> get_version(int& version, int& subversion);
Result<std::string> get_library_version();
Result<std::string> get_processor_name();

double wtime();
double wtick();

Result<> alloc_mem(Bytes size, const Info& hints, void*& memory);
Result<> free_mem(void* memory);
int query_cuda_support();

// It is there for profiling tools to intercept.
inline Result<> pcontrol(int /*level*/) { return {}; }

inline Result<MPI_Aint> get_address(const void* location) { return reinterpret_cast<MPI_Aint>(location); }
// Addresses wrap, as signed integers may not.
inline MPI_Aint aint_add(std::uintptr_t base, std::uintptr_t offset) { return static_cast<MPI_Aint>(base + offset); }
inline MPI_Aint aint_diff(std::uintptr_t to, std::uintptr_t from) { return static_cast<MPI_Aint>(to - from); }

int to_int(auto* handle) { return static_cast<int>(to_handle(handle)); }
inline Handle from_int(int number) { return static_cast<Handle>(number); }

Result<> abi_get_version(int& major, int& minor);
Result<Ref<Info>> abi_get_info();

// The Fortran datatypes are fixed, as gfortran has them. The calls that set them succeed only if they agree.
Result<Ref<Info>> abi_get_fortran_info();
Result<> abi_set_fortran_info(const Info& info);
Result<> abi_get_fortran_booleans(int size, void* logical_true, void* logical_false, int& is_set);
Result<> abi_set_fortran_booleans(int size, const void* logical_true, const void* logical_false);

}  // namespace weft::mpi
