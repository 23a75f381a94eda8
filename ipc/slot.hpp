// Slot is one cache line that carries a frame between processes: flag and contents arrive in a single miss.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft::ipc {

constexpr std::uint32_t cache_line = 64;
// Processors fetch lines in pairs, so words with different writers stay this far apart.
constexpr std::uint32_t line_pair = 2 * cache_line;

struct alignas(8) Heading {
  std::uint32_t stamp;    // says which frame the slot holds; zeroed memory holds none
  std::uint16_t payload;  // bytes that lie outside the slot
  std::uint8_t label;     // the user's own
  std::uint8_t turn;      // see Relay
};

struct alignas(cache_line) Slot {
  std::byte body[cache_line - sizeof(Heading)];
  std::atomic<Heading> heading;
};

// A frame in place, as its writer fills it or its reader sees it. Without a slot there is no frame.
struct Cell {
  Slot* slot = nullptr;
  std::byte* payload = nullptr;
  Heading heading{};

  explicit operator bool() const { return slot != nullptr; }

  void publish(std::uint8_t label) {
    heading.label = label;
    // The heading is written last: a reader that sees it also sees the body and the payload.
    slot->heading.store(heading, std::memory_order_release);
  }
};

}  // namespace weft::ipc
