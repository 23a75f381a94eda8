#include "tools/mpiexec/tree/key.hpp"

#include <sodium.h>
#include <unistd.h>

#include <cstring>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

Key random_key() {
  Key key;
  require(getentropy(key.data(), key.size()) == 0, "draw a random number");
  return key;
}

Key derive_key(const Key& key, std::string_view purpose) {
  static_assert(crypto_auth_hmacsha256_BYTES == sizeof(Key) && crypto_auth_hmacsha256_KEYBYTES == sizeof(Key));
  Key derived;
  crypto_auth_hmacsha256(derived.data(), reinterpret_cast<const std::uint8_t*>(purpose.data()), purpose.size(),
                         key.data());
  return derived;
}

std::uint64_t number_from(const Key& key) {
  std::uint64_t number = 0;
  std::memcpy(&number, key.data(), sizeof number);
  return number;
}

}  // namespace weft::launch
