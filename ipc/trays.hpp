// Trays are buffers for payloads that two processes pass back and forth. A core owns the lines that it has just read
// from another, so it fills such a buffer at the speed of its own cache, where a ring's lines must first be taken from
// their reader.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ipc/slot.hpp"

namespace weft::ipc {

// A process's own trays, which it shares among its peers.
struct Rack {
  // With the bit that tells two racks apart, a tray's number fits a Heading. None has the number 0.
  static constexpr unsigned places = Heading::tray_numbers / 2;

  std::byte* trays = nullptr;
  std::atomic<std::uint32_t>* taken = nullptr;  // a bit for each
};

// Those that one side of a pair holds. Whoever read a tray last may write it.
class Trays {
 public:
  // Shorter payloads are fetched ahead in the ring.
  static constexpr std::uint32_t shortest_payload = 1 << 10;

  Trays() = default;
  Trays(Rack own, Rack peers, bool goes_first, std::uint32_t tray_size)
      : racks_{goes_first ? own : peers, goes_first ? peers : own},
        tray_size_(tray_size),
        own_(goes_first ? 0 : 1),
        most_(most_held) {}

  std::byte* at(unsigned tray) const {
    return racks_[tray / Rack::places].trays + std::size_t{tray % Rack::places} * tray_size_;
  }

  // The one that was read last, or else a new one, or else 0.
  unsigned take() { return count_ > 0 ? held_[--count_] : earned_ > 0 ? draw() : 0; }

  // For each long payload that has been read, with 0 if it lay in the ring.
  void keep(unsigned tray) {
    if (tray == 0) {
      ++earned_;
    } else if (count_ < most_) {
      held_[count_++] = static_cast<std::uint8_t>(tray);
    } else {
      put_back(tray);
    }
    earned_ = std::min<std::uint8_t>(earned_, most_ - count_);
  }

  void put_all_back() {
    while (count_ > 0) put_back(held_[--count_]);
  }

 private:
  // The fragments of the longest eager message.
  static constexpr std::uint8_t most_held = 8;

  unsigned draw();
  void put_back(unsigned tray) const;

  std::array<Rack, 2> racks_{};
  std::uint32_t tray_size_ = 0;
  std::uint8_t own_ = 0;
  std::uint8_t most_ = 0;
  std::uint8_t count_ = 0;
  // How many it may draw. Only payloads from the peer earn one, since none would come back in a one-way stream.
  std::uint8_t earned_ = 0;
  std::array<std::uint8_t, most_held> held_{};
};

}  // namespace weft::ipc
