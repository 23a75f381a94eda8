// The host's services and the plugin's settings, and short ways to use them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "ipc/watched_copy.hpp"
#include "schemas/active_messages.h"
#include "schemas/heap.h"
#include "schemas/onesided.h"
#include "schemas/remote_memory.h"

// Returns the error class of a call that has failed.
#define WEFT_CHECK(...)                                                       \
  do {                                                                        \
    if (const int weft_error = (__VA_ARGS__); weft_error != 0) [[unlikely]] { \
      return weft_error;                                                      \
    }                                                                         \
  } while (false)

namespace weft::onesided {

using Bytes = std::int64_t;

struct Services {
  const weft_host* host;
  const weft_active_services* active;
  const weft_datatype_services* datatypes;
  const weft_heap_services* heap;
  const weft_remote_memory_services* remote;
  const weft_sharing_services* sharing;
  const weft_team_services* teams;
  Bytes copy_threshold;
  Bytes remote_memory_threshold;
  std::int64_t direct_fence_ranks;
  bool network_atomics;
};

// Constant once the plugin has been entered.
extern constinit Services services;

// Says whether the host has them all.
bool find_services(const weft_host* host);

[[gnu::cold, gnu::format(printf, 2, 3)]] int fail(int error_class, const char* format, ...);
// For a failure that has no caller to go to, or that leaves a peer waiting for ever.
[[noreturn, gnu::cold]] void give_up(const char* reason);

// For what the kernel calls on behalf of no call that could fail.
template <class Body>
auto unfailing(Body body) noexcept {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    give_up("out of memory while serving a window");
  }
}

// Holds the team's lock.
class Guard {
 public:
  explicit Guard(weft_team& team) : team_(team) { services.teams->lock(&team); }
  Guard(const Guard&) = delete;
  ~Guard() { services.teams->unlock(&team_); }

 private:
  weft_team& team_;
};

// What a wait throws if a rank's failure has broken the team. The text is the thread's latest failure.
struct Breakage {
  int error_class;
};

// `done` runs under the team's lock, which the caller does not hold.
template <class Done>
void wait_until(weft_team& team, Done done) {
  bool over = false;
  auto look = [&] { return over = done(); };
  services.teams->wait(
      &team, [](void* argument) -> int { return unfailing(*static_cast<decltype(look)*>(argument)); }, &look);
  if (!over) throw Breakage{services.teams->check(&team)};
}

// The address of a buffer may be an offset, or count from MPI_BOTTOM.
inline Bytes number_of(const void* address) { return reinterpret_cast<std::intptr_t>(address); }
inline std::byte* address_at(Bytes number) { return reinterpret_cast<std::byte*>(number); }
inline weft_buffer moved_by(const weft_buffer& buffer, Bytes distance) {
  return {address_at(number_of(buffer.address) + distance), buffer.size, buffer.layout, buffer.memory};
}
inline weft_buffer plain_buffer(const void* address, Bytes size) {
  return {const_cast<void*>(address), size, nullptr, WEFT_HOST_MEMORY};
}
inline bool is_plain(const weft_buffer& buffer) { return weft_is_plain(&buffer) != 0; }

inline void pack(const weft_buffer& from, Bytes at, std::byte* to, Bytes length) {
  if (!is_plain(from)) return services.datatypes->pack(&from, at, to, length);
  ipc::copy(to, address_at(number_of(from.address) + at), length);
}

inline void unpack(const weft_buffer& to, Bytes at, const std::byte* from, Bytes length) {
  if (!is_plain(to)) return services.datatypes->unpack(&to, at, from, length);
  std::byte* place = address_at(number_of(to.address) + at);
  if (!ipc::copy_if_word(place, from, length)) ipc::copy_across_cores(place, from, length);
}

// The addresses from a buffer's lowest byte to its highest.
struct Span {
  Bytes first;
  Bytes length;
};

Span span_of_elements(const weft_buffer& buffer);
inline Span span_of(const weft_buffer& buffer) {
  return buffer.layout == nullptr ? Span{number_of(buffer.address), buffer.size} : span_of_elements(buffer);
}

}  // namespace weft::onesided
