// What OpenSHMEM's generated functions are made of. A failure ends the job, unless the call has a result that can tell
// of it. This header shows nothing of the kernel, so that those functions compile quickly.
#pragma once

#include <mpi.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "schemas/shmem/shmem_definitions.h"

namespace weft {
class Communicator;
}

namespace weft::shmem {

// The name of the program's call, without its type, for messages.
using Call = const char*;

// An overflow gives a size that nothing has.
inline std::size_t bytes(std::size_t count, std::size_t width) {
  std::size_t product = 0;
  return __builtin_mul_overflow(count, width, &product) ? std::numeric_limits<std::size_t>::max() : product;
}

// setup.cpp

void init(Call call, int thread_level);
int init_thread(Call call, int requested, int* provided);
void start_once(Call call);
void query_thread(Call call, int* provided);
void finalize(Call call);
[[noreturn]] void global_exit(int status);
int my_pe(Call call);
int pe_count(Call call);
int pe_accessible(Call call, int pe);
int address_accessible(Call call, const void* address, int pe);
void get_version(Call call, int* major, int* minor);
void get_name(Call call, char* name);

// heap.cpp

constexpr std::size_t least_alignment = alignof(std::max_align_t);
void* allocate(Call call, std::size_t size, std::size_t alignment);
void* allocate_zeroes(Call call, std::size_t size);
void* reallocate(Call call, void* block, std::size_t size);
void release(Call call, void* block);

// teams.cpp

struct NewTeam {
  const shmem_team_config_t* config;
  long mask;
  shmem_team_t* handle;
};

int team_my_pe(Call call, shmem_team_t team);
int team_pe_count(Call call, shmem_team_t team);
int team_get_config(Call call, shmem_team_t team, long mask, shmem_team_config_t* config);
int team_translate_pe(Call call, shmem_team_t from, int pe, shmem_team_t to);
int split_strided(Call call, shmem_team_t parent, int start, int stride, int size, NewTeam child);
int split_grid(Call call, shmem_team_t parent, int width, NewTeam row, NewTeam column);
void destroy_team(Call call, shmem_team_t team);
void* pointer(Call call, shmem_team_t team, const void* address, int pe);
int create_context(Call call, shmem_team_t team, long options, shmem_ctx_t* context);
void destroy_context(Call call, shmem_ctx_t context);
int team_of_context(Call call, shmem_ctx_t context, shmem_team_t* team);
int world_pe(Call call, shmem_ctx_t context, int pe);
Communicator& members_of(Call call, shmem_team_t team);
// Of an active set. The first call for a set is collective over it.
Communicator& members_of(Call call, int start, int log_stride, int size);

// access.cpp

// Whether a call returns before its buffers are free.
enum class Return : bool { at_once, when_done };

// Strides count elements.
struct Strided {
  std::ptrdiff_t to_stride;
  std::ptrdiff_t from_stride;
  std::size_t count;
  std::size_t width;
};

struct Signal {
  std::uint64_t* address;
  std::uint64_t value;
  int operation;
  Return when;
};

void put(Call call, void* to, const void* from, std::size_t size, int pe, Return when);
void get(Call call, void* to, const void* from, std::size_t size, int pe, Return when);
void put_strided(Call call, void* to, const void* from, const Strided& shape, int pe);
void get_strided(Call call, void* to, const void* from, const Strided& shape, int pe);
void put_with_signal(Call call, void* to, const void* from, std::size_t size, int pe, const Signal& signal);
void fence(Call call);
void quiet(Call call);

template <class T>
using WordOf = std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class Word>
void put_word(Call call, void* to, Word word, int pe);
template <class Word>
Word get_word(Call call, const void* from, int pe);

template <class T>
void put_value(Call call, void* to, T value, int pe) {
  if constexpr (sizeof(T) == sizeof(WordOf<T>)) {
    put_word(call, to, std::bit_cast<WordOf<T>>(value), pe);
  } else {
    put(call, to, &value, sizeof value, pe, Return::when_done);
  }
}

template <class T>
T get_value(Call call, const void* from, int pe) {
  if constexpr (sizeof(T) == sizeof(WordOf<T>)) {
    return std::bit_cast<T>(get_word<WordOf<T>>(call, from, pe));
  } else {
    T value;
    get(call, &value, from, sizeof value, pe, Return::when_done);
    return value;
  }
}

// atomics.cpp

enum class Effect : std::uint8_t { read, replace, compare_and_swap, add, bit_and, bit_or, bit_xor };

// For words of 4 and 8 bytes. The last two give the word's former value.
template <class Word>
void apply(Call call, void* address, int pe, Effect effect, Word operand);
template <class Word>
Word fetch(Call call, const void* address, int pe, Effect effect, Word operand, Word expected = 0);
template <class Word>
void fetch_later(Call call, void* former, const void* address, int pe, Effect effect, Word operand, Word expected);

template <class T>
void apply_value(Call call, void* address, int pe, Effect effect, T operand) {
  apply(call, address, pe, effect, std::bit_cast<WordOf<T>>(operand));
}

template <class T>
T fetch_value(Call call, const void* address, int pe, Effect effect, T operand, T expected = 0) {
  using Word = WordOf<T>;
  return std::bit_cast<T>(
      fetch(call, address, pe, effect, std::bit_cast<Word>(operand), std::bit_cast<Word>(expected)));
}

template <class T>
void fetch_value_later(Call call, void* former, const void* address, int pe, Effect effect, T operand, T expected = 0) {
  using Word = WordOf<T>;
  fetch_later(call, former, address, pe, effect, std::bit_cast<Word>(operand), std::bit_cast<Word>(expected));
}

// locks.cpp

void set_lock(Call call, long* lock);
int test_lock(Call call, long* lock);
void clear_lock(Call call, long* lock);

// waiting.cpp

enum class Patience : bool { test, wait };

// Some of this PE's variables, and what is wanted of each.
struct Watch {
  const void* variables;
  std::size_t count;
  const int* excluded;  // may be null
  int comparison;
  const void* values;
  std::size_t value_stride;  // 0 if all variables have one value
  bool (*holds)(const Watch& watch, std::size_t index);
};

template <class T>
bool holds(const Watch& watch, std::size_t index);

template <class T>
Watch watch(const void* variables, std::size_t count, const int* excluded, int comparison, const T* values,
            std::size_t value_stride) {
  return {variables, count, excluded, comparison, values, value_stride, holds<T>};
}

int all_of(Call call, const Watch& watch, Patience patience);
std::size_t any_of(Call call, const Watch& watch, Patience patience);
std::size_t some_of(Call call, const Watch& watch, Patience patience, std::size_t* indices);
std::uint64_t fetch_signal(Call call, const std::uint64_t* signal);
std::uint64_t await_signal(Call call, const std::uint64_t* signal, int comparison, std::uint64_t value);

// collectives.cpp. Each gives 0.

int synchronize(Call call, Communicator& members);
int barrier(Call call, Communicator& members);
int broadcast(Call call, Communicator& members, void* to, const void* from, std::size_t size, int root);
int broadcast_to_others(Call call, Communicator& members, void* to, const void* from, std::size_t size, int root);
int collect(Call call, Communicator& members, void* to, const void* from, std::size_t size);
int collect_alike(Call call, Communicator& members, void* to, const void* from, std::size_t each);
int exchange(Call call, Communicator& members, void* to, const void* from, std::size_t each);
int exchange_strided(Call call, Communicator& members, void* to, const void* from, const Strided& each);
int reduce(Call call, Communicator& members, void* to, const void* from, std::size_t count, MPI_Datatype type,
           MPI_Op operation);

}  // namespace weft::shmem
