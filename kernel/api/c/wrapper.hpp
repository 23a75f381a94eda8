// What the generated C functions are made of, besides the checks: error handling and the storing of outputs.
#pragma once

#include <new>
#include <stdexcept>
#include <string_view>

#include "kernel/api/c/private_name.hpp"
#include "kernel/api/mpi/check.hpp"
#include "kernel/object/integers.hpp"
#include "kernel/schedule/form.hpp"

// A profiling tool defines MPI_X itself and calls PMPI_X. The library of another ABI overrides both.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define WEFT_WEAK_ALIAS(name)                                                 \
  extern "C" decltype(name) name __attribute__((weak, alias("weft_" #name))); \
  extern "C" decltype(name) P##name __attribute__((weak, alias("weft_" #name)))
// NOLINTEND(bugprone-macro-parentheses)
#define WEFT_INLINE __attribute__((always_inline))

namespace weft::c {

struct NoScope {};
struct ToolScope {};

// These run the error handler for this thread's latest failure, and give the code that the call returns.
[[gnu::cold]] int raise(const char* call, Error error, MPI_Comm comm);
[[gnu::cold]] int raise(const char* call, Error error, MPI_Session session);
[[gnu::cold]] int raise(const char* call, Error error, MPI_Win window);
[[gnu::cold]] int raise(const char* call, Error error, MPI_File file);
[[gnu::cold]] int raise(const char* call, Error error, MPI_Errhandler handler);
[[gnu::cold]] int raise(const char* call, Error error, NoScope scope);
[[gnu::cold]] int raise(const char* call, Error error, ToolScope scope);

[[gnu::cold]] Error out_of_memory() noexcept;

// Other exceptions come from the program's callbacks, and pass through to the program.
template <class Scope, class Body>
[[gnu::always_inline]] inline int guarded(const char* call, Scope scope, Body body) {
  Error error{};
  try {
    const Result<> result = body();
    if (result) [[likely]] {
      return MPI_SUCCESS;
    }
    error = result.error();
  } catch (const std::bad_alloc&) {
    error = out_of_memory();
  } catch (const std::length_error&) {
    error = out_of_memory();
  }
  return raise(call, error, scope);
}

template <class T, class AbiHandle>
void withdraw(HandleTable<T>& table, T& object, AbiHandle& handle) {
  table.withdraw(object);
  handle = from_handle<AbiHandle>(type_of_handle(handle).null);
}

inline int int_or_undefined(Count value) { return value > INT_MAX ? MPI_UNDEFINED : static_cast<int>(value); }

// Stores what fits in `capacity` bytes with its terminator, and gives the length stored.
int store(std::string_view text, char* to, Count capacity);
// Also replaces the capacity with the room that all of the text needs. Either pointer may be null.
void store_and_measure(std::string_view text, char* to, int* capacity);

}  // namespace weft::c
