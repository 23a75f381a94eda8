// Adapts the program's C functions to the kernel's callbacks, which know handles only as numbers.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/error/handler.hpp"
#include "kernel/object/attributes.hpp"
#include "kernel/reduction/reduction.hpp"

namespace weft::c {

// Each library defines this. That of another ABI adapts the program's functions itself, and gives a wrapper the address
// of the kernel's callback in the place of the function.
extern const bool callbacks_come_adapted;

template <class Callback, class Function>
Callback already_adapted(Function* function) {
  return function == nullptr ? Callback() : std::move(*reinterpret_cast<Callback*>(function));
}

// Most reach their entry point as they are.
template <class Function>
Function* adapt(Function* function) {
  return function;
}

template <class Length>
UserFunction adapt(void (*function)(void*, void*, Length*, MPI_Datatype*)) {
  return callbacks_come_adapted ? already_adapted<UserFunctionOf<Length>>(function) : function;
}

template <class AbiHandle>
AbiHandle handle_or_null(Handle handle) {
  return from_handle<AbiHandle>(handle == Handle::none ? type_of_handle(AbiHandle{}).null : handle);
}

template <class AbiHandle>
ErrorHandler::Callback adapt(void (*function)(AbiHandle*, int*, ...)) {
  if (callbacks_come_adapted) return already_adapted<ErrorHandler::Callback>(function);
  return [function](Handle scope, int code) {
    auto handle = handle_or_null<AbiHandle>(scope);
    function(&handle, &code);
    return code;
  };
}

template <class AbiHandle>
CopyAttribute adapt(int (*function)(AbiHandle, int, void*, void*, void*, int*)) {
  if (callbacks_come_adapted) return already_adapted<CopyAttribute>(function);
  if (function == nullptr) return {};
  // The DUP_FN of each kind of object has this value, and is no function.
  const bool duplicates = reinterpret_cast<void*>(function) == reinterpret_cast<void*>(MPI_COMM_DUP_FN);
  return [function, duplicates](Handle owner, int keyval, void* state, void* value, std::optional<void*>& copy) {
    void* made = value;
    int keep = duplicates ? 1 : 0;
    const int code =
        duplicates ? MPI_SUCCESS : function(handle_or_null<AbiHandle>(owner), keyval, state, value, &made, &keep);
    if (keep != 0) copy = made;
    return code;
  };
}

template <class AbiHandle>
DeleteAttribute adapt(int (*function)(AbiHandle, int, void*, void*)) {
  if (callbacks_come_adapted) return already_adapted<DeleteAttribute>(function);
  if (function == nullptr) return {};
  return [function](Handle owner, int keyval, void* value, void* state) {
    return function(handle_or_null<AbiHandle>(owner), keyval, value, state);
  };
}

}  // namespace weft::c
