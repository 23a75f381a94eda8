// FrameReader cuts the bytes of a connection into frames. On the wire, each is a Prefix, its head and its payload.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "schemas/transport.h"

namespace weft::tcp {

struct Prefix {
  enum class Kind : std::uint16_t {
    frame,
    lent_frame,  // its sender needs a receipt once the payload has been read
    receipts,    // the prefix alone, when there is no frame for them to ride on
    farewell,    // likewise: the last word on a connection that another replaces
  };

  Kind kind;
  std::uint16_t receipts;
  std::uint32_t head_size;
  std::uint32_t payload_size;
};

class FrameReader {
 public:
  enum class State : std::uint8_t { reading, farewell, malformed, stopped };

  // Where the next bytes belong, if the stream is in the middle of something. Reading straight into it saves a copy.
  std::span<std::byte> gap() const { return {place_, place_ != nullptr ? missing_ : 0}; }

  // Takes `in_gap` bytes that were put in the gap, and then those of `rest`.
  void take(std::size_t in_gap, std::span<const std::byte> rest, weft_peer peer, weft_transport_events& events);

  // The size of the latest payload, if one of the last few frames had one.
  std::size_t expected_payload() const { return frames_since_payload_ < frames_remembered ? latest_payload_ : 0; }

  State state() const { return state_; }
  // May be called from within an event.
  void stop() { state_ = State::stopped; }

  std::uint64_t receipts_owed = 0;
  std::uint64_t receipts_heard = 0;

 private:
  enum class Part : std::uint8_t { none, prefix, head, payload };

  // A long message comes with up to three short frames.
  static constexpr int frames_remembered = 4;

  void begin(Part part, void* place, std::size_t size);
  void advance(std::size_t count, weft_peer peer, weft_transport_events& events);
  bool check_prefix();
  void announce(const std::byte* head, weft_peer peer, weft_transport_events& events);

  std::byte* place_ = nullptr;  // null also while a payload is being dropped
  std::size_t missing_ = 0;
  Prefix prefix_{};
  Part part_ = Part::none;
  State state_ = State::reading;
  int frames_since_payload_ = 0;
  std::uint32_t latest_payload_ = 0;
  std::uint64_t token_ = 0;
  std::unique_ptr<std::byte[]> head_;  // only while one arrives in pieces, so an idle connection holds no buffer
};

}  // namespace weft::tcp
