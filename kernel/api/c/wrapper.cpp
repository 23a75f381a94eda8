#include "kernel/api/c/wrapper.hpp"

#include "kernel/api/mpi/raise.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/file/file.hpp"
#include "kernel/session/session.hpp"
#include "kernel/window/window.hpp"

namespace weft::c {

int raise(const char* call, Error error, MPI_Comm comm) {
  return raise_on(communicators.find(reinterpret_cast<std::uintptr_t>(comm)), call, error);
}

int raise(const char* call, Error error, MPI_Session session) {
  return raise_on(sessions.find(reinterpret_cast<std::uintptr_t>(session)), call, error);
}

int raise(const char* call, Error error, MPI_Win window) {
  return raise_on(windows.find(reinterpret_cast<std::uintptr_t>(window)), call, error);
}

int raise(const char* call, Error error, MPI_Errhandler handler) {
  return raise_through(reinterpret_cast<std::uintptr_t>(handler), call, error);
}

int raise(const char* call, Error error, MPI_File file) {
  const Ref<ErrorScope> blamed = take_blamed();
  const ErrorScope* scope = files.find(reinterpret_cast<std::uintptr_t>(file));
  if (scope == nullptr) scope = blamed ? blamed.get() : &no_file();
  return raise_on(scope, call, error);
}

int raise(const char* call, Error error, NoScope /*scope*/) { return raise_on(nullptr, call, error); }

int raise(const char* /*call*/, Error error, ToolScope /*scope*/) {
  if (error.code >= MPI_T_ERR_CANNOT_INIT) return error.code;
  return error.code == MPI_ERR_NO_MEM ? MPI_T_ERR_MEMORY : MPI_T_ERR_INVALID;
}

// The text is short enough to need no allocation.
Error out_of_memory() noexcept { return fail(MPI_ERR_NO_MEM, "out of memory"); }

int store(std::string_view text, char* to, Count capacity) {
  const std::size_t length = text.copy(to, capacity - 1);
  to[length] = '\0';
  return static_cast<int>(length);
}

void store_and_measure(std::string_view text, char* to, int* capacity) {
  if (capacity == nullptr) return;
  if (to != nullptr && *capacity > 0) store(text, to, *capacity);
  *capacity = static_cast<int>(text.size()) + 1;
}

}  // namespace weft::c
