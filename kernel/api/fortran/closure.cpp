#include "kernel/api/fortran/closure.hpp"

#include <array>
#include <cstdint>
#include <mutex>
#include <utility>

#include "kernel/control/job.hpp"

namespace weft::fortran {
namespace {

// A procedure takes one however often it is passed, so this bounds the program's text and not its run.
constexpr int capacity = 512;

// Every argument travels in a register, whatever its width.
using Word = std::uintptr_t;

struct Binding {
  void* adapter;
  Procedure procedure;
};

constinit std::mutex binding_mutex;
constinit Binding bindings[capacity]{};

[[gnu::noinline]] int dispatch(Word a, Word b, Word c, Word d, Word e, Word f, const Binding& binding) {
  using Adapter = int(Procedure, Word, Word, Word, Word, Word, Word);
  return reinterpret_cast<Adapter*>(binding.adapter)(binding.procedure, a, b, c, d, e, f);
}

template <int index>
int entry(Word a, Word b, Word c, Word d, Word e, Word f) {
  return dispatch(a, b, c, d, e, f, bindings[index]);
}

template <int... indices>
constexpr auto entries_for(std::integer_sequence<int, indices...> /*all*/) {
  return std::array<decltype(&entry<0>), capacity>{entry<indices>...};
}

constexpr auto entries = entries_for(std::make_integer_sequence<int, capacity>{});

}  // namespace

void* bind_procedure(void* adapter, Procedure procedure) {
  const std::lock_guard lock(binding_mutex);
  for (int index = 0; index < capacity; ++index) {
    Binding& binding = bindings[index];
    if (binding.adapter == nullptr) binding = {adapter, procedure};
    if (binding.adapter == adapter && binding.procedure == procedure) return reinterpret_cast<void*>(entries[index]);
  }
  abort_job(MPI_ERR_OTHER, "the program has given MPI more than 512 different Fortran procedures to call back");
}

}  // namespace weft::fortran
