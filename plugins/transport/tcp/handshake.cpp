#include "plugins/transport/tcp/handshake.hpp"

#include <sodium.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace weft::tcp {
namespace {

constexpr std::array<char, 8> magic{'w', 'e', 'f', 't', '-', 't', 'c', 'p'};
constexpr std::size_t signed_size = offsetof(Greeting, signature);

static_assert(std::has_unique_object_representations_v<Greeting>, "padding would go out unsigned");
static_assert(crypto_auth_hmacsha256_KEYBYTES == WEFT_SECRET_SIZE);

const std::uint8_t* bytes_of(const Greeting& greeting) { return reinterpret_cast<const std::uint8_t*>(&greeting); }

}  // namespace

Handshake::Handshake(const Identity& identity, weft_peer peer) : identity_(&identity), peer_(peer), dialling_(true) {
  compose({});
}

void Handshake::compose(Greeting::Nonce echo) {
  randombytes_buf(nonce_.data(), nonce_.size());
  greeting_ = {magic, protocol_version, step_, identity_->lane, identity_->self, peer_, nonce_, echo, {}};
  crypto_auth_hmacsha256(greeting_.signature.data(), bytes_of(greeting_), signed_size, identity_->secret.data());
}

const char* Handshake::objection() const {
  if (std::memcmp(&greeting_, magic.data(), std::min(filled_, magic.size())) != 0) return "another program answered";
  if (filled_ < sizeof greeting_) return nullptr;
  if (greeting_.version != protocol_version) return "it speaks another version of the protocol";
  if (crypto_auth_hmacsha256_verify(greeting_.signature.data(), bytes_of(greeting_), signed_size,
                                    identity_->secret.data()) != 0) {
    return "it does not know the job's secret";
  }
  if (greeting_.to != identity_->self || greeting_.lane != identity_->lane || greeting_.from == identity_->self ||
      (step_ > 0 && greeting_.from != peer_)) {
    return "it is another rank";
  }
  if (greeting_.step != step_ || greeting_.echo != nonce_) return "its greeting belongs to another connection";
  return nullptr;
}

const char* Handshake::received(std::size_t count) {
  filled_ += count;
  if (const char* reason = objection(); reason != nullptr || filled_ < sizeof greeting_) return reason;
  filled_ = 0;
  peer_ = greeting_.from;
  if (++step_ < steps) compose(greeting_.nonce);
  return nullptr;
}

}  // namespace weft::tcp
