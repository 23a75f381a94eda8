#include <algorithm>
#include <bit>
#include <utility>

#include "plugins/transport/fabric/session.hpp"

namespace weft::fabric {
namespace {

// Fills any network, and leaves room in the library's queues for other peers.
constexpr std::size_t most_outgoing_bytes = 4 << 20;
// Nearly a minute. A peer that is silent for so long is dialled anew.
constexpr std::uint32_t most_silent_looks = 1024;

ByteSpan take_front(ByteSpan& bytes, std::size_t most) {
  const ByteSpan front = bytes.first(std::min(bytes.size(), most));
  bytes = bytes.subspan(front.size());
  return front;
}

}  // namespace

void Session::open(std::unique_ptr<Route> route, std::uint64_t cookie, std::uint32_t credits) {
  route_ = std::move(route);
  cookie_ = cookie;
  credits_ = credits;
}

Prefix Session::prefix(Kind kind, std::uint32_t payload_size) const {
  return {cookie_, static_cast<std::uint16_t>(next_), static_cast<std::uint16_t>(settled_), kind, payload_size};
}

bool Session::send(Kind kind, Parts message) { return note_sent(endpoint().send(*route_, message), kind); }

bool Session::note_sent(bool taken, Kind kind) {
  refused_ = !taken;
  if (!taken) {
    surroundings_.starved = true;
    return false;
  }
  if (kind < Kind::credit) ++next_;
  told_ = settled_;
  return true;
}

weft_outcome Session::post(const weft_frame& frame) {
  if (pieces_ || !has_credit()) return WEFT_RETRY;
  const ByteSpan head(static_cast<const std::byte*>(frame.head), frame.head_size);
  const ByteSpan payload(static_cast<const std::byte*>(frame.payload), frame.payload_size);
  const Limits& limits = endpoint().limits();
  if (payload.size() >= limits.shortest_lent && payload.size() <= limits.longest_lent &&
      sizeof(Prefix) + head.size() <= limits.longest_escort) {
    return lend(head, payload, frame.token);
  }
  if (sizeof(Prefix) + head.size() + payload.size() > limits.longest_message) {
    return post_in_pieces(head, payload, frame.token);
  }
  return send(Kind::whole, {bytes_of(prefix(Kind::whole, frame.payload_size)), head, payload}) ? WEFT_DONE : WEFT_RETRY;
}

[[gnu::noinline]] weft_outcome Session::lend(ByteSpan head, ByteSpan payload, std::uint64_t token) {
  if (outgoing_bytes_ >= most_outgoing_bytes) return WEFT_RETRY;
  const auto size = static_cast<std::uint32_t>(payload.size());
  const Limits& limits = endpoint().limits();
  const bool joined = limits.joins && sizeof(Prefix) + head.size() + size <= limits.longest_message;
  const Prefix escort = prefix(joined ? Kind::whole : Kind::escort, size);
  Transfer& transfer = begin(outgoing_, {this, Transfer::Kind::leaving, size, token, ++outgoing_count_});
  const weft_outcome outcome = joined ? endpoint().join(*route_, {bytes_of(escort), head}, payload, transfer)
                                      : endpoint().lend(*route_, {bytes_of(escort), head},
                                                        {payload.data(), nullptr, size, tag_of(escort)}, transfer);
  note_sent(outcome != WEFT_RETRY, Kind::escort);
  return note_begun(outgoing_, outcome);
}

weft_outcome Session::access(const Access& access) {
  if (outgoing_.size() >= credits_ || outgoing_bytes_ >= most_outgoing_bytes) return WEFT_RETRY;
  const auto size = static_cast<std::uint32_t>(access.size);
  Transfer& transfer = begin(outgoing_, {this, Transfer::Kind::access, size, access.token, ++outgoing_count_});
  const weft_outcome outcome = endpoint().access(*route_, access, transfer);
  refused_ = outcome == WEFT_RETRY;
  surroundings_.starved |= refused_;
  return note_begun(outgoing_, outcome);
}

Transfer& Session::begin(std::list<Transfer>& list, const Transfer& transfer) {
  std::list<Transfer>& spare = surroundings_.spare;
  if (spare.empty()) spare.emplace_back();
  list.splice(list.end(), spare, spare.begin());
  list.back() = transfer;
  list.back().position = std::prev(list.end());
  ++unreleased_;
  return list.back();
}

weft_outcome Session::note_begun(std::list<Transfer>& list, weft_outcome outcome) {
  if (outcome != WEFT_POSTED) {
    --unreleased_;
    surroundings_.spare.splice(surroundings_.spare.begin(), list, list.back().position);
  } else if (&list == &outgoing_) {
    outgoing_bytes_ += list.back().size;
  }
  return outcome;
}

[[gnu::noinline]] weft_outcome Session::post_in_pieces(ByteSpan head, ByteSpan payload, std::uint64_t token) {
  Pieces pieces{{}, head, payload};
  if (!send_piece(pieces, true)) return WEFT_RETRY;
  while (send_piece(pieces, false)) {
  }
  if (pieces.head.empty() && pieces.payload.empty()) return WEFT_DONE;
  pieces.kept.assign(pieces.head.begin(), pieces.head.end());
  pieces.head = pieces.kept;
  if (!pieces.payload.empty()) pieces.token = token;
  pieces_ = std::move(pieces);
  return pieces_->token ? WEFT_POSTED : WEFT_DONE;
}

bool Session::send_piece(Pieces& pieces, bool first) {
  if (!is_open() || !has_credit() || (pieces.head.empty() && pieces.payload.empty())) return false;
  const Kind kind = first ? Kind::first : Kind::more;
  const auto head_size = static_cast<std::uint32_t>(pieces.head.size());
  const ByteSpan announcement = first ? bytes_of(head_size) : ByteSpan();
  const std::size_t room = endpoint().limits().longest_message - sizeof(Prefix) - announcement.size();
  ByteSpan head = pieces.head;
  ByteSpan payload = pieces.payload;
  const ByteSpan of_head = take_front(head, room);
  const ByteSpan of_payload = take_front(payload, room - of_head.size());
  if (!send(kind, {bytes_of(prefix(kind, pieces.payload.size())), announcement, of_head, of_payload})) return false;
  pieces.head = head;
  pieces.payload = payload;
  return true;
}

bool Session::advance() {
  if (!is_open()) return false;
  const auto tell = [&](Kind kind) { return send(kind, {bytes_of(prefix(kind))}); };
  bool moved = false;
  while (pieces_ && send_piece(*pieces_, false)) moved = true;
  if (owes_answer_) owes_answer_ = !tell(Kind::answer);
  if (owes_probe_) owes_probe_ = !tell(Kind::probe);
  if (owes_credit()) tell(Kind::credit);
  if (pieces_ && pieces_->head.empty() && pieces_->payload.empty()) {
    const std::optional<std::uint64_t> token = pieces_->token;
    pieces_.reset();
    if (token && is_open()) surroundings_.events->sent(surroundings_.events, peer_, *token);
  }
  return moved;
}

// A peer that does not poll is not at fault. One that answers probe after probe, while the oldest message or transfer
// stays where it is, will never get it.
bool Session::watch(std::uint32_t patience) {
  const auto stays = [](std::optional<std::uint64_t>& watched, bool present, std::uint64_t oldest) {
    return std::exchange(watched, present ? std::optional(oldest) : std::nullopt) == oldest && present;
  };
  const bool message_stays = stays(watched_message_, settled_there_ != next_ || refused_, settled_there_);
  const bool transfer_stays =
      stays(watched_transfer_, !outgoing_.empty(), outgoing_.empty() ? 0 : outgoing_.front().number);
  const bool answered = std::exchange(answered_, false);
  if (!message_stays && !transfer_stays) {
    vain_probes_ = silent_looks_ = 0;
    return watched_message_ || watched_transfer_;
  }
  silent_looks_ = answered ? 1 : silent_looks_ + 1;
  lost_ = answered && ++vain_probes_ >= patience;
  if (lost_) fail("the network has lost a message");
  if (silent_looks_ > most_silent_looks) fail("the peer does not answer");
  // Probes grow rare, as a library may block once the queue of a peer that has died is full.
  owes_probe_ |= std::has_single_bit(silent_looks_);
  return true;
}

}  // namespace weft::fabric
