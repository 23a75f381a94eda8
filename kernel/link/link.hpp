// Link is the stream of records, each way, between one lane of this process and the same lane of a rank on another
// node. It outlives any connection and any transport.
#pragma once

#include <string_view>

#include "ipc/clock.hpp"
#include "kernel/group/process.hpp"
#include "kernel/link/inbound.hpp"
#include "kernel/link/outbound.hpp"
#include "kernel/link/pacer.hpp"

namespace weft::link {

class Switchboard;

// A swap, a crash and a broken connection all come to interrupt(). The link then asks the peer which frame it expects,
// saying the same of itself, and both go on from there. An exchange too many only causes duplicates.
class Link {
 public:
  Link(Switchboard& board, ProcessName peer);

  Rank peer() const { return peer_.rank; }

  // Where to put the payload of a record, which must be published before the next is claimed. Null if the window is
  // full. `more` says that another record follows at once.
  std::byte* claim(Bytes payload_size) { return claim(payload_size, false); }
  void publish(std::uint8_t label, ByteSpan body, Bytes payload_size, bool more = false);
  // Whether a record with such a payload would probably share its frame with another.
  bool would_gather(Bytes payload_size) const;
  // The same as the first two for up to longest_packed_payload, which the peer can land in place.
  std::byte* claim_bulk(Bytes payload_size) { return claim(payload_size, true); }
  void publish_bulk(std::uint8_t label, ByteSpan body, Bytes payload_size);
  // Sends up to longest_payload from where it lies, if the transport has room now. It must stay unchanged until this
  // token, or a later one, is returned. With `may_copy` the token stands for this payload alone, which is the host's:
  // the next poll may then copy and return it, rather than wait for an acknowledgement.
  bool lend(std::uint8_t label, ByteSpan body, ByteSpan payload, void* token, bool may_copy);

  // Whether a loan that may be copied would now leave at once, and be returned by the next poll.
  bool would_lend_quietly(Bytes payload_size) const {
    return is_open() && !answers_fast() && !outbound_.has_unposted() && outbound_.could_be_quiet(payload_size);
  }

  // Whether a lent payload may be on a device. If that changes before the payload has arrived, the link copies it.
  bool takes_device_memory() const;

  // Whether the peer has all that was published. If not, it is asked to say so.
  bool settle();
  Bytes window() const { return outbound_.window(); }
  bool answers_fast() const { return habit_.posts_are_cheap; }
  bool ended() const { return ended_; }
  // The port knows the peer, and both ends have agreed where the stream goes on.
  bool is_open() const { return route_ == Route::open && !resuming_; }

 private:
  friend class Switchboard;
  enum class Route : std::uint8_t { unknown, open, doubted };

  std::byte* claim(Bytes payload_size, bool bulk);
  bool has_output() const;
  // False if the transport must be tried again.
  bool flush();
  // Where the first holds, flush() comes to the second.
  bool owes_only_open_frame() const;
  bool post_open();
  bool post_next();
  bool post(std::uint16_t flags, Outbound::Frame* frame);

  // False if the stream is corrupt.
  bool arrive(const Header& header, ByteSpan records, Bytes payload_size, std::byte*& place);
  void interrupt();
  void end();

  Switchboard& board_;
  ProcessName peer_;
  Receiver* receiver_ = nullptr;
  Outbound outbound_;
  Inbound inbound_;
  Route route_ = Route::unknown;
  std::uint16_t owed_flags_ = 0;  // of the exchange
  bool resuming_ = false;         // no numbered frame leaves until the peer answers
  bool used_ = false;
  bool ended_ = false;
  bool peer_congested_ = false;

  // The switchboard's.
  bool pending_ = false;
  bool rejected_ = false;
  bool lends_quietly_ = false;
  Habit habit_;
  std::uint32_t failures_ = 0;  // in a row
  ipc::Nanoseconds failing_since_ = 0;
};

}  // namespace weft::link
