// The frames that two kernels exchange. Each fits the body of a slot; a payload lies beside it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ipc/slot.hpp"
#include "kernel/messaging/envelope.hpp"
#include "kernel/object/object.hpp"

namespace weft {

// Goes up whenever a kernel or its own plugins would misread a later one's frames or segments. Jobs compare it before
// they connect.
constexpr int protocol_revision = 3;

// What a slot's body holds beside the envelope.
constexpr Bytes tiny_limit = 40;

enum class FrameKind : std::uint8_t {
  // A label up to tiny_limit is an EagerFrame with that many bytes in the slot itself.
  whole = 64,   // EagerFrame: the payload is the whole message
  first,        // OpeningFrame: the payload begins an eager message, and `data` frames bring the rest
  offer,        // OpeningFrame: a message that waits in the sender's memory until it is accepted
  data,         // DataFrame: the payload ends with part of a message
  written,      // DataFrame: the sender has put part of a message straight into the receiver's memory
  accept,       // AcceptFrame: an offer has met its receive
  receipt,      // ReplyFrame: a synchronous `first` has met its receive
  finished,     // FinishedFrame: the receiver has all of an offer that had a claim word
  cancel,       // OpeningFrame: take that message back if it is still unmatched
  cancelled,    // ReplyFrame: it was
  ring_opened,  // RingFrame, in the inbox: the sender's next frames come through that ring
  ring_grown,   // nothing: the next frames use twice as much of the ring
  ring_wanted,  // nothing: the receiver asks for its ring back
  ring_closed,  // nothing, last in a ring: the sender's next frames come through the inbox
  room,         // accepts an offer from a device, and tells where to write: see device_transfer.hpp
  filled,       // DataFrame: the sender has written there
  // Between nodes these stand in for reading the peer's Presence.
  phase,     // PhaseFrame
  question,  // StandingFrame, of which only the survey is set: is the peer waiting too?
  standing,  // StandingFrame: the answer
};

// Names one of the sender's claim words. An offer that has none can only be moved by its sender.
using ClaimIndex = std::int16_t;
constexpr ClaimIndex no_claim = -1;
// What claim words count. 32 bits of them reach 16 TiB.
constexpr Bytes claim_unit = 4096;

struct EagerFrame {
  Envelope envelope;
  std::byte bytes[tiny_limit];
};

struct OpeningFrame {
  Envelope envelope;
  Bytes size;
  std::uint64_t address;
  Handle sender;  // none in a `first` whose sender needs no reply
  ClaimIndex claim;
  bool synchronous;
  std::uint8_t gap;  // the bytes that the payload of a `first` has before the message's
};

struct DataFrame {
  Bytes offset;
  Bytes length;
  Handle receiver;  // none for the rest of the channel's latest `first`
};

struct AcceptFrame {
  Bytes length;           // less than was offered if the message is truncated
  std::uint64_t address;  // where to write it directly; 0 to have it sent as `data`
  Handle sender;
  Handle receiver;
  ClaimIndex claim;
};

struct ReplyFrame {
  Handle sender;
};

struct FinishedFrame {
  ClaimIndex claim;
};

struct RingFrame {
  int index;
};

struct PhaseFrame {
  std::uint8_t phase;
};

struct StandingFrame {
  std::uint32_t survey;
  std::uint32_t idle;
  Rank awaited;
};

template <class Frame>
Frame& body_of(const ipc::Cell& cell) {
  static_assert(sizeof(Frame) <= sizeof(ipc::Slot::body));
  return *reinterpret_cast<Frame*>(cell.slot->body);
}

struct Contents {
  const std::byte* bytes;
  Bytes size;
};

// Of a frame that holds a whole message.
[[gnu::always_inline]] inline Contents contents_of(const ipc::Cell& cell) {
  if (cell.heading.label() <= tiny_limit) return {body_of<EagerFrame>(cell).bytes, cell.heading.label()};
  return {cell.payload, cell.heading.payload()};
}

constexpr std::uint8_t label_of(FrameKind kind) { return static_cast<std::uint8_t>(kind); }
constexpr bool is_whole(std::uint8_t label) { return label <= label_of(FrameKind::whole); }

// Of a frame that opens a message.
inline Bytes message_size(const ipc::Cell& cell) {
  return is_whole(cell.heading.label()) ? contents_of(cell).size : body_of<OpeningFrame>(cell).size;
}

}  // namespace weft
