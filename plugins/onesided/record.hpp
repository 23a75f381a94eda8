// Records are what the ranks of a window tell each other, several to an active message. Nothing in them is aligned.
#pragma once

#include <cstring>

#include "plugins/onesided/accumulation.hpp"

namespace weft::onesided {

enum class Kind : std::uint8_t {
  // Requests, which a target serves in order, when it may. The body of the first six begins with an offset in the
  // window. A Part follows if they have a type or are long, and then the operand.
  put,
  get,         // answered
  accumulate,  // with the heading's name
  fetch,       // the same, and answered with the former values
  long_put,    // the data follows as a message with put_tag
  long_get,    // the data goes back as a message with get_tag
  define,      // a piece of the serial form of the type for slot `length` + 1; flagged if it is the last
  lock,        // flagged if exclusive. Later requests wait until it is granted
  // These also wait for the messages of long requests.
  flush,     // answered
  unlock,    // answered
  fence,     // flagged if the sender has made requests since its last. Later ones wait until the target has left it
  complete,  // ends an epoch of MPI_Win_start
  order,     // does nothing else

  // Notices, which take effect when they arrive.
  answer,  // to the oldest request that has had none
  post,
  ping,
  pong,
  describe,
  description,  // a Description
  fault,        // `length` is the error class of a request that could not be served
};

constexpr int invitation_tag = 0;
constexpr int put_tag = 1;
constexpr int get_tag = 2;

// A put of two words and the record that ends its epoch share one cache line with the kernel's envelope.
struct Heading {
  Kind kind;
  std::uint8_t slot = 0;  // of the target's type, from 1; or 0 for one run of bytes. Otherwise the flag
  AccumulationName name{};
  std::uint16_t size = 0;    // of the body
  std::uint16_t length = 0;  // the bytes of the window that it covers, unless there is a Part
};

struct Part {
  Bytes total;  // the packed bytes of all the operation's elements
  Bytes at;
  Bytes length;
};

// How many of its types an origin may have defined at a target.
constexpr int type_slots = 8;
// The data that one record carries.
constexpr Bytes longest_part = WEFT_LONGEST_ACTIVE_MESSAGE - 64;
static_assert(longest_part + sizeof(Heading) + sizeof(Bytes) + sizeof(Part) <= WEFT_LONGEST_ACTIVE_MESSAGE);

constexpr bool is_long(Kind kind) { return kind == Kind::long_put || kind == Kind::long_get; }
constexpr bool has_part(const Heading& heading) { return heading.slot != 0 || is_long(heading.kind); }

// Takes values from the front of some bytes, and never beyond their end.
struct Reader {
  template <class Value>
  bool take(Value& value) {
    if (left < Bytes{sizeof value}) return false;
    std::memcpy(&value, next, sizeof value);
    skip(sizeof value);
    return true;
  }
  void skip(Bytes length) {
    next += length;
    left -= length;
  }

  const std::byte* next;
  Bytes left;
};

struct Record {
  Heading heading;
  Reader body;
};

inline bool take_record(Reader& records, Record& record) {
  if (!records.take(record.heading) || record.heading.size > records.left) return false;
  record.body = {records.next, record.heading.size};
  records.skip(record.heading.size);
  return true;
}

template <class Value>
std::byte* write(std::byte* to, const Value& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

}  // namespace weft::onesided
