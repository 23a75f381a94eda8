// How the MPICH ABI lays out a status, and which of its handles are free for the objects that calls make.
#pragma once

#include <cstdint>

namespace weft::abi {

struct Status {
  std::int64_t size() const { return low_size | static_cast<std::int64_t>(high_size_and_cancelled >> 1) << 32; }
  bool cancelled() const { return (high_size_and_cancelled & 1) != 0; }
  void set(std::int64_t size, bool cancelled) {
    low_size = static_cast<std::uint32_t>(size);
    high_size_and_cancelled = static_cast<std::uint32_t>(size >> 32) << 1 | (cancelled ? 1 : 0);
  }

  std::uint32_t low_size;
  std::uint32_t high_size_and_cancelled;
  int source;
  int tag;
  int error;
};

// The mark is the sign. A few predefined pair types are negative too, but their page is 0, which no object's is.
struct Encoding {
  static constexpr int page_bits = 0xfff000;

  static bool is_marked_request(std::intptr_t handle) { return handle < 0; }
  static bool is_marked(std::intptr_t handle) { return handle < 0 && (handle & page_bits) != 0; }
  static std::uintptr_t unmarked(std::intptr_t handle) { return handle & INT32_MAX; }
  static int marked(std::uintptr_t number) { return static_cast<int>(number) | INT32_MIN; }
};

}  // namespace weft::abi
