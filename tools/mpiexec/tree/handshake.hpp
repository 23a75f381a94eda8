// The two messages that open a wire. Its keys come from both ends' identities and from a fresh nonce of each, so only
// the holders of the two secret keys can use it, and a recording of another connection is worthless.
#pragma once

#include <optional>

#include "tools/mpiexec/tree/wire.hpp"

namespace weft::launch {

// An agent's pair of keys, which lasts as long as its process.
struct Identity {
  Identity();

  Key public_key;
  Key secret_key;
};

// From the dialler, which proves itself by its first parcel.
struct Hello {
  static Hello from(const Identity& dialler);

  std::array<char, 16> protocol;
  Key public_key;
  Key nonce;
};

struct HelloBack {
  Key nonce;
  Key proof;
};

// These give nothing if the other end is not what it must be.
std::optional<Wire::Keys> answer_hello(const Identity& listener, const Hello& hello, HelloBack& answer);
std::optional<Wire::Keys> check_answer(const Identity& dialler, const Key& listener, const Hello& hello,
                                       const HelloBack& answer);

}  // namespace weft::launch
