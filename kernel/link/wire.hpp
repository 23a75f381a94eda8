// The format of a link's frames. A head is a Header and any number of records; the frame's payload, if it has one,
// belongs to the last record. All ranks of a job have one byte order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ipc/slot.hpp"
#include "kernel/link/links.hpp"

namespace weft::link {

using ByteSpan = std::span<const std::byte>;

// How many frames a sender may have that are not acknowledged, and so how far a receiver looks ahead.
constexpr std::uint64_t frames_in_flight = 1024;
// Long enough to hide its system calls; short enough that other messages soon get a turn.
constexpr Bytes longest_payload = 512 << 10;
constexpr Bytes longest_body = sizeof(ipc::Slot::body);
// An inline payload is copied once more on arrival. Beyond the first length, that pays only if it saves a system call.
constexpr Bytes longest_lone_inline_payload = 8 << 10;
constexpr Bytes longest_inline_payload = 24 << 10;

// What a receiver allows a sender. Every frame repeats it, so a stale one does harm only until the next.
struct Grant {
  // A sender has this much before it has heard from its peer.
  static constexpr Bytes least_window = 128 << 10;
  static constexpr Bytes widest_window = 2 << 20;

  Bytes window = least_window;  // bytes, other than lent ones, that may wait for their acknowledgement
  bool congested = false;       // messages must go as envelopes alone
};

struct Header {
  enum Flag : std::uint16_t {
    numbered = 1 << 0,   // part of the stream. Any other frame is a bare header
    urgent = 1 << 1,     // acknowledge this frame without waiting for one to ride on
    asks = 1 << 2,       // frames may have been lost: go back to `expected`, and answer
    answers = 1 << 3,    // to that: go on from `expected`
    congested = 1 << 4,  // see Grant
  };
  static constexpr std::uint16_t known_flags = 2 * congested - 1;
  static constexpr Bytes window_unit = 1024;

  bool has(Flag flag) const { return (flags & flag) != 0; }

  Epoch epoch;
  std::uint16_t flags;
  std::uint16_t window;
  std::uint64_t number;    // in a bare header: how many frames have been sent
  std::uint64_t expected;  // acknowledges every frame before this one
};

// On the wire this is followed by the inline payload, and then by the body.
struct RecordHeader {
  std::uint8_t label;
  std::uint8_t body_size;
  std::uint16_t payload_size;
};

// One frame of the layer above, which gives label and body their meaning. Nothing in it is aligned.
struct Record {
  std::uint8_t label;
  ByteSpan body;
  const std::byte* payload;  // null if it has landed where the receiver said
  Bytes payload_size;
  bool bulk = false;  // the payload is the frame's
};

// The header of a frame whose every length is in bounds; otherwise nothing.
std::optional<Header> check_frame(ByteSpan head, Bytes payload_size);
// Takes the first of some records that have passed check_frame.
Record take_record(ByteSpan& records);

}  // namespace weft::link
