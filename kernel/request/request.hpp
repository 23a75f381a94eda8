// Request is one send, receive or operation in flight. It belongs to a lane, whose lock guards all of it but `done`.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "ipc/clock.hpp"
#include "ipc/slot.hpp"
#include "kernel/datatype/buffer.hpp"
#include "kernel/messaging/frame.hpp"
#include "kernel/messaging/queue.hpp"
#include "kernel/request/operation.hpp"

namespace weft {

class Channel;
struct Message;

enum class SendMode : std::uint8_t { standard, synchronous, buffered };

[[gnu::cold]] Error truncation(const Envelope& envelope, Bytes size, Bytes capacity);

struct alignas(ipc::cache_line) Request {
  enum class Kind : std::uint8_t { free, message, send, receive, operation, generalized };

  // Which queue holds it, if any. Meaningful until it is done.
  enum class Stage : std::uint8_t {
    posted,    // a receive among its lane's posted ones
    queued,    // a send in its channel's backlog, of which nothing has left
    leaving,   // the same, of which a part has
    matched,   // the same, and the receiver has matched it
    offered,   // a send that waits to hear of its match
    moving,    // in its channel's queue of large messages to push or pull
    runnable,  // an operation that its lane will advance
    waiting,   // for the other side, or for the requests that it started
  };

  // Set when the request is taken from the pool.
  struct alignas(8) Flags {
    Kind kind;
    SendMode mode = SendMode::standard;
    bool persistent = false;
    bool inactive = false;    // persistent, and not started
    bool detached = false;    // nobody will wait for it: it is released when done
    bool cancelling = false;  // a send whose receiver is asked to give it back
    bool cancelled = false;
    bool direct = false;  // a receive that asks for direct copies; a send that lends its buffer, to a link or to itself

    bool are(Flags other) const { return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other); }
  };

  bool done() const { return done_.load(std::memory_order_acquire); }
  void set_done(bool done) { done_.store(done, std::memory_order_release); }
  // For a send or receive that is done.
  Result<> outcome() const {
    if (size > buffer.size()) [[unlikely]] {
      return explain();
    }
    return {};
  }
  // A send or a receive that a failure or a revocation has ended looks like a message too long for any buffer. So the
  // one test for that finds both.
  bool failed() const { return size == INT64_MAX; }
  void set_failed(int error_class) {
    size = INT64_MAX;
    error = error_class;
  }
  // Of either.
  [[gnu::cold]] Error explain() const;
  // Counting a type's references takes locked instructions, which wait for the stores of the latest send. So a short
  // type stays with a request that is free, as its next use is likely to have the same.
  bool must_drop_layout() const { return layout && layout->size() > staging_size; }
  void use(const Buffer& memory) {
    buffer.assign(memory);
    if (memory.layout() != nullptr && memory.layout() != layout) layout = memory.layout();
  }
  void make_persistent() {
    flags.persistent = flags.inactive = true;
    set_done(true);
  }

  Links<Request> links[1];
  Envelope envelope;  // of a receive: its pattern, and after the match the message's
  Buffer buffer;

  Bytes size;  // of the message; 0 for a receive until it is matched
  std::uint64_t order;
  Flags flags;
  Handle handle;
  std::atomic<bool> done_;
  Stage stage;
  ClaimIndex claim;
  Lane* lane;
  Endpoint* endpoint;  // set, and pinned, if the program holds the request
  // The operation that started it. For one that fills a Message: the receive that has matched the message meanwhile.
  Request* parent;
  Ref<const Datatype> layout;  // the buffer's, if that has one

  Channel* channel;
  Bytes moved;  // a receive's bytes that have come; a send's next offset
  union {
    ipc::Nanoseconds timed_since;  // of a receive that is a trial; else 0
    Bytes limit;                   // the end of the part that a send has taken on
  };
  Bytes length;  // the bytes to move in all
  std::uint64_t peer_address;
  Handle peer_handle;
  std::int32_t children;  // an operation's requests that are not done
  union {
    Operation* operation;
    Message* message;  // the one that a Kind::message holds, or that a receive fills; else null, also when free
  };
  Rank peer;  // as a persistent send or receive was given them
  Tag tag;
  int error;  // of an operation whose finish() has run, of one that has failed, or that a cancelled send is to have
  bool finished;
  bool lends_device;  // a send from a device's memory, whose link has it as it is. Set with its first fragment
};

}  // namespace weft
