// Message is one that arrived before its receive. It is kept small, since a flood of envelopes is not bounded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel/messaging/frame.hpp"
#include "kernel/messaging/match_table.hpp"

namespace weft {

class Channel;
struct Request;

struct Message {
  enum class State : std::uint8_t {
    tiny,      // in `bytes`
    stored,    // on the heap, at `payload`
    arriving,  // `filler` is receiving it into the heap
    offered,   // still in the sender's memory, at `address` if it can be read there
  };

  Links<Message> links[shape_count];
  Envelope envelope;
  Channel* channel;
  Bytes size;
  Handle sender;  // the send that waits to hear of the match, if any
  ClaimIndex claim;
  State state;
  bool synchronous;
  union {
    std::byte bytes[8];
    std::byte* payload;
    Request* filler;
    std::uint64_t address;
  };
};

static_assert(sizeof(Message) <= 112, "with its buckets, an envelope must cost under 128 bytes");

}  // namespace weft
