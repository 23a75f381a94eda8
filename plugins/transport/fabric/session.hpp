// Session carries frames between two lanes from a hello to the first failure. It numbers its messages, to restore
// their order, to limit them by credit, and to notice one that the library has lost.
//
// sending.cpp and receiving.cpp have the two directions.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "plugins/transport/fabric/endpoint.hpp"

namespace weft::fabric {

class Session;

struct Transfer {
  enum class Kind : std::uint8_t { leaving, landing, access };

  Session* session;
  Kind kind;
  std::uint32_t size;
  std::uint64_t token;
  std::uint64_t number;  // of a landing's message. The others are counted by themselves
  std::list<Transfer>::iterator position;
};

// Begins every message of a session. Numbers are cut to 16 bits.
struct Prefix {
  enum class Kind : std::uint8_t {
    whole,   // a head and its payload
    escort,  // a head, whose payload is lent
    first,   // the size of a head, and then the start of that head and its payload
    more,    // of those
    credit,  // this and the next two have no number
    probe,
    answer,
  };

  std::uint64_t cookie;
  std::uint16_t number;
  std::uint16_t settled;  // the messages before this one have been delivered, and their payloads have landed
  Kind kind : 8;
  std::uint32_t payload_size : 24;
};

// What the sessions of a lane share.
struct Surroundings {
  std::unique_ptr<Endpoint> endpoint;
  weft_transport_events* events = nullptr;  // during a poll
  std::list<Transfer> spare;
  bool starved = false;  // the library has refused something since the last poll
};

// Names the payload beside a message, in the 48 bits that all libraries match on.
inline std::uint64_t tag_of(const Prefix& prefix) { return prefix.cookie >> 32 << 16 | prefix.number; }

class Session {
 public:
  Session(Surroundings& surroundings, weft_peer peer) : surroundings_(surroundings), peer_(peer) {}
  Session(const Session&) = delete;

  // It receives before this, but sends nothing.
  void open(std::unique_ptr<Route> route, std::uint64_t cookie, std::uint32_t credits);
  bool is_open() const { return route_ != nullptr && failure_.empty(); }
  weft_peer peer() const { return peer_; }

  weft_outcome post(const weft_frame& frame);
  weft_outcome access(const Access& access);
  void receive(const Prefix& prefix, ByteSpan body, const Cargo& cargo);
  // What that comes to for a bare head whose turn it is. Says whether the message was one.
  bool receive_head(const Prefix& prefix, ByteSpan head);
  // The library no longer uses the memory. conclude() then tells the host, from a poll.
  void release(const char* failure);
  void conclude(Transfer& transfer);

  // Whether advance() has anything to send.
  bool has_output() const { return pieces_ || owes_answer_ || owes_probe_ || owes_credit(); }
  bool advance();
  // Called at a steady pace, until it answers that nothing is under way. `patience` is for a loss.
  bool watch(std::uint32_t patience);
  bool has_lost() const { return lost_; }

  // Afterwards it tells the host nothing. The first cause stays.
  void fail(std::string_view cause);
  const std::string& failure() const { return failure_; }
  // Outside the endpoint's poll, after a failure: has the library cancel what it can.
  void leave();
  bool uses_memory() const { return unreleased_ > 0; }
  void note_shut() { unreleased_ = 0; }

 private:
  using Kind = Prefix::Kind;

  // A frame that leaves as several messages.
  struct Pieces {
    std::vector<std::byte> kept;  // the rest of its head, once its post has returned
    ByteSpan head;
    ByteSpan payload;
    std::optional<std::uint64_t> token;
  };
  // One that arrives so.
  struct Assembly {
    std::vector<std::byte> head;
    std::size_t head_size = 0;
    std::size_t payload_left = 0;
    weft_landing landing{};
  };
  struct Held {
    Prefix prefix;
    std::vector<std::byte> body;
    std::vector<std::byte> payload;
    Cargo cargo;
  };

  Endpoint& endpoint() const { return *surroundings_.endpoint; }
  Prefix prefix(Prefix::Kind kind, std::uint32_t payload_size = 0) const;
  bool send(Prefix::Kind kind, Parts message);
  bool note_sent(bool taken, Prefix::Kind kind);
  weft_outcome lend(ByteSpan head, ByteSpan payload, std::uint64_t token);
  weft_outcome post_in_pieces(ByteSpan head, ByteSpan payload, std::uint64_t token);
  bool send_piece(Pieces& pieces, bool first);
  bool has_credit() const { return next_ - settled_there_ < credits_; }
  bool owes_credit() const { return is_open() && settled_ - told_ >= credits_ / 2; }
  Transfer& begin(std::list<Transfer>& list, const Transfer& transfer);
  weft_outcome note_begun(std::list<Transfer>& list, weft_outcome outcome);

  void note_settled_there(const Prefix& prefix);
  bool may_deliver(const Prefix& prefix, ByteSpan body) const;
  void deliver(const Prefix& prefix, ByteSpan body, const Cargo& cargo);
  void deliver_whole(ByteSpan head, const Cargo& cargo);
  void assemble(const Prefix& prefix, ByteSpan body);
  void hold(std::uint64_t number, const Prefix& prefix, ByteSpan body, const Cargo& cargo);
  void deliver_held();
  void discard(const Cargo& cargo) const;

  Surroundings& surroundings_;
  const weft_peer peer_;
  std::unique_ptr<Route> route_;
  std::uint64_t cookie_ = 0;  // the peer's
  std::uint32_t credits_ = 0;
  std::string failure_;
  std::size_t unreleased_ = 0;

  std::uint64_t next_ = 0;
  std::uint64_t settled_there_ = 0;
  std::optional<Pieces> pieces_;
  std::list<Transfer> outgoing_;  // oldest first
  std::uint64_t outgoing_count_ = 0;
  std::size_t outgoing_bytes_ = 0;

  std::uint64_t expected_ = 0;
  std::uint64_t settled_ = 0;
  std::uint64_t told_ = 0;  // of settled_
  std::map<std::uint64_t, Held> held_;
  std::list<Transfer> landings_;  // oldest first
  std::optional<Assembly> assembly_;

  bool owes_probe_ = false;
  bool owes_answer_ = false;
  bool answered_ = false;
  bool refused_ = false;
  bool lost_ = false;
  std::optional<std::uint64_t> watched_message_;
  std::optional<std::uint64_t> watched_transfer_;
  std::uint32_t vain_probes_ = 0;
  std::uint32_t silent_looks_ = 0;
};

}  // namespace weft::fabric
