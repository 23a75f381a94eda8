#include <algorithm>

#include "plugins/transport/fabric/session.hpp"

namespace weft::fabric {
namespace {

using Kind = Prefix::Kind;

constexpr const char* nonsense = "its messages make no sense";

bool makes_sense(const Prefix& prefix, ByteSpan body) {
  if (prefix.kind > Kind::answer || prefix.payload_size > WEFT_LARGEST_PAYLOAD) return false;
  if (prefix.kind == Kind::first) return body.size() >= sizeof(std::uint32_t);
  if (prefix.kind > Kind::first) return true;
  const std::size_t within = prefix.kind == Kind::whole ? prefix.payload_size : 0;
  return body.size() > within && body.size() - within <= WEFT_LARGEST_HEAD;
}

ByteSpan head_of(const Prefix& prefix, ByteSpan body) {
  return prefix.kind == Kind::whole ? body.first(body.size() - prefix.payload_size) : body;
}

}  // namespace

bool Session::receive_head(const Prefix& prefix, ByteSpan head) {
  if (prefix.kind != Kind::whole || prefix.payload_size != 0 || !makes_sense(prefix, head)) return false;
  if (prefix.number != static_cast<std::uint16_t>(expected_) || !failure_.empty()) return false;
  if (!held_.empty() || !landings_.empty() || assembly_) return false;
  note_settled_there(prefix);
  settled_ = ++expected_;
  surroundings_.events->arrived(surroundings_.events, peer_, head.data(), head.size(), 0);
  return true;
}

// A message that was overtaken tells of fewer than are known.
void Session::note_settled_there(const Prefix& prefix) {
  const auto newly_settled = static_cast<std::uint16_t>(prefix.settled - settled_there_);
  if (newly_settled <= next_ - settled_there_) settled_there_ += newly_settled;
}

void Session::receive(const Prefix& prefix, ByteSpan body, const Cargo& cargo) {
  const std::uint64_t number = expected_ + static_cast<std::uint16_t>(prefix.number - expected_);
  const bool numbered = prefix.kind < Kind::credit;
  if (!makes_sense(prefix, body) || cargo.size != (prefix.kind == Kind::escort ? prefix.payload_size : 0U) ||
      (numbered && (number - expected_ >= Limits::most_credits || held_.contains(number)))) {
    fail(nonsense);
  }
  if (!failure_.empty()) return discard(cargo);

  note_settled_there(prefix);
  owes_answer_ |= prefix.kind == Kind::probe;
  answered_ |= prefix.kind == Kind::answer;
  if (!numbered) return;
  if (number == expected_ && may_deliver(prefix, body)) {
    deliver(prefix, body, cargo);
    if (!held_.empty()) deliver_held();
    return;
  }
  hold(number, prefix, body, cargo);
}

[[gnu::noinline]] void Session::hold(std::uint64_t number, const Prefix& prefix, ByteSpan body, const Cargo& cargo) {
  Held& held = held_[number] = {prefix, {body.begin(), body.end()}, {}, cargo};
  if (cargo.bytes == nullptr) return;
  held.payload.assign(cargo.bytes, cargo.bytes + cargo.size);
  held.cargo.bytes = held.payload.data();
}

bool Session::may_deliver(const Prefix& prefix, ByteSpan body) const {
  if (landings_.empty()) return true;
  if (prefix.kind > Kind::escort || prefix.payload_size == 0) return false;
  const ByteSpan head = head_of(prefix, body);
  return surroundings_.events->has_place(surroundings_.events, peer_, head.data(), head.size(), prefix.payload_size) !=
         0;
}

[[gnu::noinline]] void Session::deliver_held() {
  while (failure_.empty() && !held_.empty()) {
    const auto& [number, first] = *held_.begin();
    if (number != expected_ || !may_deliver(first.prefix, first.body)) return;
    const auto taken = held_.extract(held_.begin());
    deliver(taken.mapped().prefix, taken.mapped().body, taken.mapped().cargo);
  }
}

void Session::deliver(const Prefix& prefix, ByteSpan body, const Cargo& cargo) {
  ++expected_;
  // What the host posts in answer then carries the credit.
  if (landings_.empty() && prefix.kind != Kind::escort) settled_ = expected_;
  const ByteSpan head = head_of(prefix, body);
  if (assembly_.has_value() != (prefix.kind == Kind::more)) {
    fail(nonsense);
    discard(cargo);
  } else if (prefix.kind == Kind::whole) {
    deliver_whole(head, {body.data() + head.size(), nullptr, prefix.payload_size});
  } else if (prefix.kind == Kind::escort) {
    deliver_whole(head, cargo);
  } else {
    assemble(prefix, body);
  }
  if (landings_.empty()) settled_ = expected_;
}

void Session::deliver_whole(ByteSpan head, const Cargo& cargo) {
  weft_transport_events& events = *surroundings_.events;
  const weft_landing landing = events.arrived(&events, peer_, head.data(), head.size(), cargo.size);
  if (cargo.size == 0) return;
  if (landing.place == nullptr || !failure_.empty()) return discard(cargo);
  if (cargo.bytes != nullptr) {
    std::memcpy(landing.place, cargo.bytes, cargo.size);
  } else {
    Transfer& transfer = begin(landings_, {this, Transfer::Kind::landing, cargo.size, landing.token, expected_ - 1});
    if (note_begun(landings_, endpoint().fetch(cargo, landing.place, transfer)) == WEFT_POSTED) return;
  }
  events.landed(&events, peer_, landing.token);
}

[[gnu::noinline]] void Session::assemble(const Prefix& prefix, ByteSpan body) {
  weft_transport_events& events = *surroundings_.events;
  if (prefix.kind == Kind::first) {
    std::uint32_t head_size = 0;
    std::memcpy(&head_size, body.data(), sizeof head_size);
    if (head_size == 0 || head_size > WEFT_LARGEST_HEAD) return fail(nonsense);
    assembly_ = Assembly{{}, head_size, prefix.payload_size};
    body = body.subspan(sizeof head_size);
  }
  if (!assembly_) return;
  Assembly& frame = *assembly_;
  const std::size_t head_left = frame.head_size - frame.head.size();
  if (body.size() > head_left + frame.payload_left) return fail(nonsense);
  if (head_left > 0) {
    const ByteSpan part = body.first(std::min(body.size(), head_left));
    frame.head.insert(frame.head.end(), part.begin(), part.end());
    if (part.size() < head_left) return;
    body = body.subspan(part.size());
    frame.landing = events.arrived(&events, peer_, frame.head.data(), frame.head_size, frame.payload_left);
    if (frame.payload_left == 0 || !failure_.empty()) frame.landing.place = nullptr;
  }
  if (frame.landing.place != nullptr) {
    frame.landing.place = std::ranges::copy(body, static_cast<std::byte*>(frame.landing.place)).out;
  }
  frame.payload_left -= body.size();
  if (frame.payload_left > 0) return;
  const weft_landing landing = frame.landing;
  assembly_.reset();
  if (landing.place != nullptr) events.landed(&events, peer_, landing.token);
}

void Session::discard(const Cargo& cargo) const {
  if (cargo.is_elsewhere()) endpoint().refuse(cargo);
}

void Session::release(const char* failure) {
  --unreleased_;
  if (failure != nullptr) fail(failure);
}

void Session::conclude(Transfer& transfer) {
  const bool landing = transfer.kind == Transfer::Kind::landing;
  const std::uint64_t token = transfer.token;
  if (!landing) outgoing_bytes_ -= transfer.size;
  surroundings_.spare.splice(surroundings_.spare.begin(), landing ? landings_ : outgoing_, transfer.position);
  if (!failure_.empty()) return;
  weft_transport_events& events = *surroundings_.events;
  if (!landing) return events.sent(&events, peer_, token);
  settled_ = landings_.empty() ? expected_ : landings_.front().number;
  events.landed(&events, peer_, token);
  deliver_held();
}

[[gnu::noinline]] void Session::fail(std::string_view cause) {
  if (failure_.empty()) failure_ = cause;
}

void Session::leave() {
  route_.reset();
  for (const auto& [number, held] : held_) discard(held.cargo);
  held_.clear();
  for (Transfer& landing : landings_) endpoint().cancel(landing);
}

}  // namespace weft::fabric
