#include "tools/mpiexec/tree/handshake.hpp"

#include <sodium.h>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {
namespace {

// Its number changes whenever agents of two releases could misread each other.
constexpr std::array<char, 16> protocol{"weft-tree 1"};

static_assert(crypto_kx_PUBLICKEYBYTES == sizeof(Key) && crypto_kx_SECRETKEYBYTES == sizeof(Key) &&
              crypto_kx_SESSIONKEYBYTES == sizeof(Key));

void freshen(Wire::Keys& keys, const Hello& hello, const HelloBack& answer) {
  const std::string nonces = std::string(view_of(hello.nonce)).append(view_of(answer.nonce));
  keys.sending = derive_key(keys.sending, nonces);
  keys.receiving = derive_key(keys.receiving, nonces);
}

}  // namespace

Identity::Identity() {
  require(sodium_init() >= 0 && crypto_kx_keypair(public_key.data(), secret_key.data()) == 0, "make the agent's keys");
}

Hello Hello::from(const Identity& dialler) { return {launch::protocol, dialler.public_key, random_key()}; }

std::optional<Wire::Keys> answer_hello(const Identity& listener, const Hello& hello, HelloBack& answer) {
  Wire::Keys keys{.peer = hello.public_key};
  if (hello.protocol != protocol ||
      crypto_kx_server_session_keys(keys.receiving.data(), keys.sending.data(), listener.public_key.data(),
                                    listener.secret_key.data(), keys.peer.data()) != 0) {
    return std::nullopt;
  }
  answer.nonce = random_key();
  freshen(keys, hello, answer);
  answer.proof = derive_key(keys.sending, "proof");
  return keys;
}

std::optional<Wire::Keys> check_answer(const Identity& dialler, const Key& listener, const Hello& hello,
                                       const HelloBack& answer) {
  Wire::Keys keys{.peer = listener};
  if (crypto_kx_client_session_keys(keys.receiving.data(), keys.sending.data(), dialler.public_key.data(),
                                    dialler.secret_key.data(), keys.peer.data()) != 0) {
    return std::nullopt;
  }
  freshen(keys, hello, answer);
  if (crypto_verify_32(derive_key(keys.receiving, "proof").data(), answer.proof.data()) != 0) return std::nullopt;
  return keys;
}

}  // namespace weft::launch
