// How the Open MPI ABI lays out a status, and which of its handles are free for the objects that calls make.
#pragma once

#include <cstdint>

namespace weft::abi {

// Packed, as Fortran's statuses are only arrays of integers.
struct [[gnu::packed, gnu::aligned(4)]] Status {
  std::int64_t size() const { return bytes; }
  bool cancelled() const { return was_cancelled != 0; }
  void set(std::int64_t size, bool cancelled) {
    bytes = size;
    was_cancelled = cancelled ? 1 : 0;
  }

  int source;
  int tag;
  int error;
  int was_cancelled;
  std::int64_t bytes;
};

// Predefined handles are the addresses of aligned objects, so the others are odd.
struct Encoding {
  static bool is_marked(const void* handle) { return (reinterpret_cast<std::uintptr_t>(handle) & 1) != 0; }
  static bool is_marked_request(const void* handle) { return is_marked(handle); }
  static std::uintptr_t unmarked(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle) >> 1; }
  static const void* marked(std::uintptr_t number) { return reinterpret_cast<const void*>(number << 1 | 1); }
};

}  // namespace weft::abi
