// The adapters through which C's callbacks reach the program's Fortran procedures.
// `Value` is the integer of an attribute: an address, or a default one in the calls of MPI 1.
#pragma once

#include "kernel/api/fortran/arguments.hpp"
#include "kernel/api/fortran/closure.hpp"

namespace weft::fortran {

template <class... Arguments>
void invoke(Procedure procedure, Arguments*... arguments) {
  reinterpret_cast<void (*)(Arguments*...)>(procedure)(arguments...);
}

template <class... Arguments>
int invoke_for_code(Procedure procedure, Arguments*... arguments) {
  int code = MPI_SUCCESS;
  invoke(procedure, arguments..., &code);
  return code;
}

// The extra state of keys and representations travels as the pointer's value.
inline void* c_state(MPI_Aint state) { return reinterpret_cast<void*>(state); }
inline MPI_Aint fortran_state(void* state) { return reinterpret_cast<MPI_Aint>(state); }

template <class Length>
void reduce(Procedure procedure, void* in, void* inout, Length* length, MPI_Datatype* type) {
  int number = Datatype::to_fortran(*type);
  invoke(procedure, in, inout, length, &number);
}

template <class Kind>
void handle_error(Procedure procedure, typename Kind::C* scope, int* code) {
  int number = Kind::to_fortran(*scope);
  invoke(procedure, &number, code);
}

template <class Kind, class Value>
int copy_attribute(Procedure procedure, typename Kind::C owner, int keyval, void* state, void* value, void** copy,
                   int* flag) {
  int number = Kind::to_fortran(owner);
  auto extra = static_cast<Value>(fortran_state(state));
  const auto before = static_cast<Value>(fortran_attribute(keyval, value));
  Value in = before;
  Value out = 0;
  *flag = 0;
  const int code = invoke_for_code(procedure, &number, &keyval, &extra, &in, &out, flag);
  if (code == MPI_SUCCESS && *flag != 0) *copy = copied_attribute(value, before, out);
  return code;
}

template <class Kind, class Value>
int delete_attribute(Procedure procedure, typename Kind::C owner, int keyval, void* value, void* state) {
  int number = Kind::to_fortran(owner);
  auto extra = static_cast<Value>(fortran_state(state));
  auto held = static_cast<Value>(fortran_attribute(keyval, value));
  return invoke_for_code(procedure, &number, &keyval, &held, &extra);
}

// The state of a generalized request is the program's own variable, which programs expect its procedures to change.
inline int query_request(Procedure procedure, void* state, MPI_Status* status) {
  return invoke_for_code(procedure, state, status);
}
inline int free_request(Procedure procedure, void* state) { return invoke_for_code(procedure, state); }
inline int cancel_request(Procedure procedure, void* state, int complete) {
  return invoke_for_code(procedure, state, &complete);
}

template <class Count>
int convert_data(Procedure procedure, void* user, MPI_Datatype type, Count count, void* file, MPI_Offset position,
                 void* state) {
  int number = Datatype::to_fortran(type);
  MPI_Aint extra = fortran_state(state);
  return invoke_for_code(procedure, user, &number, &count, file, &position, &extra);
}

inline int extent_in_file(Procedure procedure, MPI_Datatype type, MPI_Aint* extent, void* state) {
  int number = Datatype::to_fortran(type);
  MPI_Aint extra = fortran_state(state);
  return invoke_for_code(procedure, &number, extent, &extra);
}

}  // namespace weft::fortran
