// What desks tell each other to begin and end sessions, and the address by which a desk is found.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "plugins/transport/fabric/endpoint.hpp"

namespace weft::fabric {

using Secret = std::array<std::uint8_t, WEFT_SECRET_SIZE>;

std::uint64_t random_word();

struct Whereabouts {
  // Libraries trust an address blindly, so the encoded one is signed.
  std::string encode(const Secret& secret) const;
  static std::optional<Whereabouts> decode(std::string_view bytes, const Secret& secret);

  std::uint64_t incarnation = 0;  // random: tells an open transport from any other that had its name or address
  std::string desk;
};

struct Greeting {
  enum class Kind : std::uint32_t { hello, farewell, unreachable };  // the last is one desk's word to its own lanes

  struct Fields {
    Kind kind;
    std::uint32_t lane;
    weft_peer sender;
    std::uint64_t addressee;  // its incarnation
    std::uint64_t session;    // the sender's number for it. Later ones are higher, so a greeting cannot be replayed
    std::uint64_t answered;   // the addressee's number, if this answers its hello
    std::uint64_t cookie;     // what the addressee's messages must begin with
    std::uint64_t credits;
  };

  // Signed, to prove that the sender knows the job's secret.
  std::string encode(const Secret& secret) const;
  static std::optional<Greeting> decode(std::string_view bytes, const Secret& secret);

  Fields fields{};
  Whereabouts from;
  std::string text;  // in a hello, the address of the lane's endpoint; otherwise a cause
};

}  // namespace weft::fabric
