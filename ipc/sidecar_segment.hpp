// The memory that a rank shares with its sidecar, and the notes that they exchange through it. The rank makes it, and
// believes nothing that it reads there.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "ipc/record_ring.hpp"
#include "schemas/transport.h"

namespace weft::ipc {

// A sidecar starts with this one socket. On it wait packets that bring the segment, the sidecar's eventfd and then each
// lane's. It answers with one packet: a SidecarAnswer, then its address or its reason. Any later packet kills it, as
// does the closing of the rank's end.
constexpr int sidecar_socket = 3;
enum class SidecarAnswer : std::uint8_t { opened, failed };

// Each record is a Note, and then the bytes that its kind tells of.
struct Note {
  enum class Kind : std::uint32_t {
    frame,       // either way: the head. A payload is whole in the sender's `slot`
    released,    // either way: the other side's `slot` is free again
    introduce,   // to the sidecar: an address
    disconnect,  // to the sidecar
    resume,      // to the sidecar: the rank knows that the peer broke, so the frames that follow are wanted
    broken,      // to the rank: the cause
    congested,   // to the rank: the peer takes no frames for now
    relieved,    // to the rank: it does again
  };

  Kind kind;
  std::uint32_t slot;
  weft_peer peer;
  std::uint64_t payload_size;
};
static_assert(sizeof(Note) + WEFT_LARGEST_HEAD <= RecordRing::largest_record);

// One direction of one lane. Payloads lie apart from the ring, so that a slow peer holds up no other.
struct Passage {
  static constexpr std::uint32_t slot_count = 16;
  static constexpr std::size_t largest_page = 64 << 10;

  // Each is whole pages, whatever their size, so that the sidecar can replace one.
  std::byte* slot(std::uint32_t number) {
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(room) & (getpagesize() - 1);
    return room + padding + std::size_t{number} * WEFT_LARGEST_PAYLOAD;
  }

  RecordRing ring;
  std::byte room[largest_page + std::size_t{slot_count} * WEFT_LARGEST_PAYLOAD];
};

// Set by one who is about to sleep on an eventfd, and taken by whoever then writes to it.
using SleepFlag = std::atomic<std::uint32_t>;

struct SidecarLane {
  alignas(line_pair) SleepFlag rank_sleeps;
  Passage outward;
  Passage inward;
};

struct SidecarSegment {
  static constexpr std::uint32_t most_lanes = 8;
  // The sidecar is installed with the kernel, but a running job may meet a newer one.
  static constexpr std::uint64_t present_layout = 3;

  // Only so much of it exists.
  static std::size_t size_with(std::uint32_t lanes) {
    return sizeof(SidecarSegment) - (most_lanes - lanes) * sizeof(SidecarLane);
  }

  std::uint64_t layout;
  std::int32_t rank_pid;
  weft_transport_setup setup;
  std::array<char, WEFT_LARGEST_ADDRESS> former_address;
  // Strings that each end in a zero: the plugin's library and name, then each setting's name, number and text.
  std::array<char, 256 << 10> orders;

  alignas(line_pair) std::atomic<std::uint32_t> closing;
  std::atomic<std::int32_t> rank_cpu;
  std::atomic<std::uint32_t> rank_waits;  // its latest poll found nothing
  alignas(line_pair) SleepFlag sidecar_sleeps;
  std::atomic<std::int32_t> sidecar_cpu;
  std::atomic<std::int32_t> fatal_signal;
  alignas(line_pair) std::atomic<std::uint64_t> heartbeat;

  SidecarLane lanes[most_lanes];
};

}  // namespace weft::ipc
