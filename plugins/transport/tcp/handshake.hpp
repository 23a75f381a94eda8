// Handshake proves to each end of a new connection that the other knows the job's secret, without sending it.
//
// Three greetings take turns, the dialler's first. Each is signed, and names both ends and the lane; the last two
// repeat the other side's fresh nonce, so a recorded one is of no use. A stranger is never answered.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ipc/peer_name.hpp"

namespace weft::tcp {

// Of addresses, greetings and frames. Releases of the plugin that share it work together.
constexpr char protocol_version = 1;

struct Identity {
  weft_peer self;
  std::uint32_t lane;
  std::array<std::uint8_t, WEFT_SECRET_SIZE> secret;
};

struct Greeting {
  using Nonce = std::array<std::uint8_t, 16>;

  std::array<char, 8> magic;
  std::uint16_t version;
  std::uint16_t step;
  std::uint32_t lane;
  weft_peer from;
  weft_peer to;
  Nonce nonce;
  Nonce echo;
  std::array<std::uint8_t, 32> signature;  // HMAC-SHA-256 of all the above
};

class Handshake {
 public:
  // To answer whoever dials.
  explicit Handshake(const Identity& identity) : identity_(&identity) {}
  // To dial `peer`.
  Handshake(const Identity& identity, weft_peer peer);

  // The greeting to send now, if it is this side's turn.
  const Greeting* outgoing() const { return step_ < steps && (step_ % 2 == 0) == dialling_ ? &greeting_ : nullptr; }
  void sent() { ++step_; }

  // Where the next bytes from the other side go, if it is that side's turn.
  std::span<std::byte> room() { return std::as_writable_bytes(std::span(&greeting_, 1)).subspan(filled_); }
  // Gives the reason to refuse the other side, or null.
  const char* received(std::size_t count);

  bool dialling() const { return dialling_; }
  // Nothing that the other side has sent so far shows the secret.
  bool anonymous() const { return !dialling_ && step_ == 0; }
  // This side has just spoken.
  bool awaits_answer() const { return step_ > 0 && filled_ == 0; }
  bool done() const { return step_ == steps; }
  weft_peer peer() const { return peer_; }

 private:
  static constexpr std::uint16_t steps = 3;

  const char* objection() const;
  void compose(Greeting::Nonce echo);

  const Identity* identity_;
  weft_peer peer_{};
  Greeting greeting_{};
  Greeting::Nonce nonce_{};
  std::size_t filled_ = 0;
  std::uint16_t step_ = 0;
  bool dialling_ = false;
};

}  // namespace weft::tcp
