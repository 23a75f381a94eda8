// What a network library must provide to become a transport: endpoints that carry short messages, and payloads beside
// them. Messages may overtake each other, and may be lost without a word when a connection breaks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ipc/clock.hpp"
#include "ipc/copy.hpp"
#include "schemas/transport.h"

namespace weft::fabric {

using ByteSpan = std::span<const std::byte>;
// One message, in parts.
using Parts = std::initializer_list<ByteSpan>;

inline std::size_t size_of(Parts parts) {
  std::size_t size = 0;
  for (const ByteSpan part : parts) size += part.size();
  return size;
}

inline void gather(Parts parts, std::byte* into) {
  for (const ByteSpan part : parts) {
    ipc::copy(into, part.data(), std::ssize(part));
    into += part.size();
  }
}

template <class Plain>
ByteSpan bytes_of(const Plain& value) {
  return {reinterpret_cast<const std::byte*>(&value), sizeof value};
}

// A use of the host's memory by the library. It is opaque to an endpoint.
struct Transfer;

// The way to one other endpoint. Destroying it, outside a poll, cancels what the library can cancel.
struct Route {
  virtual ~Route() = default;

  void* owner = nullptr;
};

// The payload beside a message: here already, or else to be fetched or refused, now or later.
struct Cargo {
  bool is_elsewhere() const { return bytes == nullptr && size > 0 && size <= WEFT_LARGEST_PAYLOAD; }

  const std::byte* bytes = nullptr;  // valid during the call
  void* handle = nullptr;
  std::uint32_t size = 0;
  std::uint64_t tag = 0;
};

struct Access : weft_remote_access {
  enum class Kind : std::uint8_t { write, read, atomic };

  // Writes one of an atomic's values, in the width that it has.
  void store(void* place, std::uint64_t value) const {
    const auto narrow = static_cast<std::uint32_t>(value);
    std::memcpy(place, size == sizeof narrow ? static_cast<const void*>(&narrow) : &value, size);
  }

  Kind kind;
  weft_atomic operation = WEFT_FETCH_ADD;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
};

class Listener {
 public:
  // Only from a poll. It may send, lend, fetch, refuse and access.
  virtual void receive(ByteSpan message, const Cargo& cargo) = 0;
  // These two only take note, and may be called at any time. `failure` is null for success.
  virtual void finish(Transfer& transfer, const char* failure) = 0;
  virtual void fail(Route& route, const char* cause) = 0;

 protected:
  ~Listener() = default;
};

struct Limits {
  std::size_t longest_message = 0;
  std::uint32_t credits = 0;  // how many messages one peer may have under way, from 2 to `most_credits`
  // A payload of this range is lent, if its message is no longer than `longest_escort`.
  std::size_t shortest_lent = 1;
  std::size_t longest_lent = 0;
  std::size_t longest_escort = 0;
  // A payload that fits in a message with its head is lent as the end of that message, not beside it.
  bool joins = false;

  static constexpr std::uint32_t most_credits = 1024;
};

// For one thread at a time. The constructor, open() and reach() throw std::runtime_error.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  // Gives its address, which is a new one each time.
  virtual std::string open() = 0;
  // Once it has no route. Ends every transfer without a word, for no library can cancel them all one by one.
  // Regions stay exposed.
  virtual void shut() = 0;
  // Of an endpoint that is open.
  const Limits& limits() const { return limits_; }

  virtual std::unique_ptr<Route> reach(std::string_view address) = 0;
  // Copies the message. False if the library is out of resources.
  virtual bool send(Route& route, Parts message) = 0;
  // Whether a message may still need polls to leave.
  virtual bool is_sending() const = 0;
  // Nonzero if anything moved.
  virtual unsigned poll() = 0;

  // -1 if there is none, and the endpoint must be looked at from time to time.
  virtual int descriptor() const { return -1; }
  // Gives the longest wait on the descriptor.
  virtual ipc::Nanoseconds arm() { return WEFT_NO_DEADLINE; }

  // The rest is used only as far as the limits and the network's reach allow. A transfer that is answered WEFT_POSTED
  // is finished later.
  virtual weft_outcome lend(Route& /*route*/, Parts /*message*/, const Cargo& /*cargo*/, Transfer& /*transfer*/) {
    return WEFT_RETRY;
  }
  virtual weft_outcome join(Route& /*route*/, Parts /*message*/, ByteSpan /*payload*/, Transfer& /*transfer*/) {
    return WEFT_RETRY;
  }
  // Never WEFT_RETRY.
  virtual weft_outcome fetch(const Cargo& /*cargo*/, void* /*place*/, Transfer& /*transfer*/) { return WEFT_DONE; }
  // Has a fetch finish soon, if the library can.
  virtual void cancel(Transfer& /*transfer*/) {}
  virtual void refuse(const Cargo& /*cargo*/) {}

  virtual weft_region* expose(void* /*base*/, std::uint64_t /*size*/, void* /*key*/) { return nullptr; }
  virtual void withdraw(weft_region* /*region*/) {}
  virtual weft_outcome access(Route& /*route*/, const Access& /*access*/, Transfer& /*transfer*/) { return WEFT_RETRY; }

 protected:
  Limits limits_;
};

// A library, as one transport has set it up. Any thread may ask it for an endpoint.
class Network {
 public:
  // A desk carries a few short messages, and nothing else.
  enum class Use : std::uint8_t { desk, lane };

  virtual ~Network() = default;
  virtual std::unique_ptr<Endpoint> make_endpoint(Listener& listener, Use use) = 0;
  virtual weft_remote_reach reach() const { return WEFT_NO_REMOTE_MEMORY; }
};

// For a network that answers within a microsecond or two.
inline void advise_lending(const weft_transport_setup& setup) {
  if (setup.advice != nullptr) setup.advice->longest_copied = 12 << 10;
}

// It throws std::runtime_error, with the reason for the user.
using OpenNetwork = std::unique_ptr<Network>(const weft_host& host, const weft_transport_setup& setup);
// What a plugin's entry returns.
const weft_transport_calls* start(const weft_host* host, OpenNetwork* open_network);

}  // namespace weft::fabric
