// Slot is one cache line that carries a frame between processes: flag and contents arrive in a single miss.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft::ipc {

constexpr std::uint32_t cache_line = 64;
// Processors fetch lines in pairs, so words with different writers stay this far apart.
constexpr std::uint32_t line_pair = 2 * cache_line;

// One word, so that it stays in a register. Reading a word that was stored in parts waits until every earlier store
// has left the processor, and the one to a slot takes as long as the message itself.
class Heading {
 public:
  static constexpr unsigned tray_numbers = 64;

  Heading() = default;
  Heading(std::uint32_t stamp, std::uint32_t payload, bool turn = false)
      : word_(stamp | std::uint64_t{payload} << 32 | std::uint64_t{turn} << 50) {}

  // Says which frame the slot holds. Zeroed memory holds none.
  std::uint32_t stamp() const { return word_; }
  // The bytes that lie outside the slot: under 256 KiB.
  std::uint32_t payload() const { return word_ >> 32 & 0x3ffff; }
  // The user's own: under 128.
  std::uint8_t label() const { return word_ >> 57; }
  // See Relay.
  bool turn() const { return (word_ >> 50 & 1) != 0; }
  // Where the payload is, if not in the ring: see Trays.
  unsigned tray() const { return (word_ >> 51) % tray_numbers; }

  void set_label(std::uint8_t label) { word_ |= std::uint64_t{label} << 57; }
  void set_tray(unsigned tray) { word_ |= std::uint64_t{tray} << 51; }

 private:
  std::uint64_t word_ = 0;
};

struct alignas(cache_line) Slot {
  std::byte body[cache_line - sizeof(Heading)];
  std::atomic<Heading> heading;
};

// A frame in place, as its writer fills it or its reader sees it. Without a slot there is no frame.
struct Cell {
  Slot* slot = nullptr;
  std::byte* payload = nullptr;
  Heading heading;

  explicit operator bool() const { return slot != nullptr; }

  [[gnu::always_inline]] void publish(std::uint8_t label) {
    heading.set_label(label);
    // The heading is written last: a reader that sees it also sees the body and the payload.
    slot->heading.store(heading, std::memory_order_release);
  }
};

}  // namespace weft::ipc
