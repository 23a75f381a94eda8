// A closure is a C function that calls an adapter with a Fortran procedure before its own arguments. MPI has no place
// for that procedure beside the function of a reduction or of an error handler.
#pragma once

namespace weft::fortran {

using Procedure = void*;

// The function has at most six arguments, all integers or pointers. The same pair always gives the same function.
void* bind_procedure(void* adapter, Procedure procedure);

template <class Function, class Adapter>
Function* closure(Adapter* adapter, Procedure procedure) {
  return reinterpret_cast<Function*>(bind_procedure(reinterpret_cast<void*>(adapter), procedure));
}

}  // namespace weft::fortran
