#include "kernel/link/link.hpp"

#include <new>

#include "kernel/link/switchboard.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft::link {
namespace {

// Gives the kind of a lent payload, having fetched it from its device if the port cannot.
[[gnu::noinline]] weft_memory_kind prepare_payload(Outbound& outbound, Outbound::Frame& frame, const Port& port) {
  if (kind_at(frame.payload) == MemoryKind::host) return WEFT_HOST_MEMORY;
  if (port.takes_device_memory()) return static_cast<weft_memory_kind>(MemoryKind::device);
  const Buffer lent(frame.payload, frame.payload_size, MemoryKind::device);
  lent.pack(0, outbound.adopt_payload(frame), lent.size());
  return WEFT_HOST_MEMORY;
}

}  // namespace

Link::Link(Switchboard& board, ProcessName peer)
    : board_(board), peer_(peer), outbound_(board.blocks_), inbound_(board.blocks_) {}

std::byte* Link::claim(Bytes payload_size, bool bulk) {
  std::byte* room = outbound_.claim(payload_size, bulk);
  if (room == nullptr) outbound_.urge();
  if (outbound_.has_unposted() && !outbound_.has_open_frame()) [[unlikely]] {
    board_.send(*this);
  }
  return room;
}

[[gnu::flatten, gnu::hot]] void Link::publish(std::uint8_t label, ByteSpan body, Bytes payload_size, bool more) {
  outbound_.add(label, body, payload_size);
  if (!more) board_.send_or_hold(*this, payload_size);
}

void Link::publish_bulk(std::uint8_t label, ByteSpan body, Bytes payload_size) {
  outbound_.add_copied(label, body, payload_size);
  board_.pacer_.count(habit_, payload_size);
  board_.send_now(*this);
}

bool Link::would_gather(Bytes payload_size) const {
  return payload_size <= longest_inline_payload && board_.pacer_.goes_on(habit_);
}

bool Link::lend(std::uint8_t label, ByteSpan body, ByteSpan payload, void* token, bool may_copy) {
  // Queueing a whole message would hold up every other behind it.
  if (outbound_.has_unposted() || claim_bulk(0) == nullptr) return false;
  outbound_.add_lent(label, body, payload, token, may_copy && !answers_fast());
  if (outbound_.has_quiet_loans() && !std::exchange(lends_quietly_, true)) board_.quiet_lenders_.push_back(this);
  if (outbound_.has_sharing_loans()) board_.enlist(*this);
  board_.send(*this);
  return true;
}

bool Link::takes_device_memory() const {
  const Port* const port = board_.port_of(peer());
  return port != nullptr && port->takes_device_memory();
}

bool Link::settle() {
  if (outbound_.empty()) return true;
  outbound_.urge();
  board_.send(*this);
  return false;
}

bool Link::has_output() const {
  return owed_flags_ != 0 || outbound_.has_unposted() || outbound_.has_open_frame() || inbound_.acknowledgement_due();
}

bool Link::owes_only_open_frame() const {
  return is_open() && owed_flags_ == 0 && !outbound_.has_unposted() && outbound_.has_open_frame();
}

bool Link::post_open() {
  outbound_.seal();
  return post_next();
}

bool Link::flush() {
  if (route_ != Route::open) return true;
  if (owed_flags_ != 0 && !post(owed_flags_, nullptr)) return false;
  owed_flags_ = 0;
  while (!resuming_) {
    // The open frame goes on gathering for as long as the transport is behind.
    if (!outbound_.has_unposted() && outbound_.has_open_frame()) outbound_.seal();
    if (!outbound_.has_unposted()) break;
    if (!post_next()) return false;
  }
  return !inbound_.acknowledgement_due() || post(0, nullptr);
}

bool Link::post_next() {
  Outbound::Frame& frame = outbound_.next();
  return post(Header::numbered | (frame.urgent ? Header::urgent : 0), &frame);
}

bool Link::post(std::uint16_t flags, Outbound::Frame* frame) {
  const Grant grant = board_.surroundings_.grant();
  Header bare;
  const Header& header = *new (frame != nullptr ? static_cast<void*>(frame->block.bytes.get()) : &bare) Header{
      board_.epoch_of(peer()), static_cast<std::uint16_t>(flags | (grant.congested ? Header::congested : 0)),
      static_cast<std::uint16_t>(grant.window / Header::window_unit),
      frame != nullptr ? outbound_.next_number() : outbound_.ever_posted(), inbound_.expected()};
  weft_frame posted{&bare, nullptr, sizeof header, 0, header.number, WEFT_HOST_MEMORY};
  if (frame != nullptr) {
    if (frame->lent && devices_present()) {
      posted.memory_kind = prepare_payload(outbound_, *frame, *board_.port_of(peer()));
    }
    posted.head = frame->block.bytes.get();
    posted.head_size = frame->head_size;
    posted.payload = frame->payload;
    posted.payload_size = frame->payload_size;
    if (frame->lent) posted.original = receiver_->rewrites_soon() ? WEFT_ORIGINAL_IN_EXCHANGE : WEFT_ORIGINAL;
  }
  const weft_outcome outcome = board_.port_of(peer())->post(peer_, posted);
  if (outcome == WEFT_RETRY) return false;
  used_ = true;
  inbound_.note_acknowledged();
  board_.figures_.bytes_sent += posted.head_size + posted.payload_size;
  if (frame != nullptr && outbound_.note_posted(outcome == WEFT_POSTED)) ++board_.figures_.frames_replayed;
  return true;
}

bool Link::arrive(const Header& header, ByteSpan records, Bytes payload_size, std::byte*& place) {
  const std::uint64_t acknowledged = outbound_.acknowledged();
  if (!outbound_.acknowledge(header.expected)) return false;
  used_ = true;
  if (route_ == Route::doubted) route_ = Route::open;
  if (header.expected >= acknowledged) {
    outbound_.set_window(header.window * Header::window_unit);
    const bool congested = header.has(Header::congested);
    if (std::exchange(peer_congested_, congested) != congested) receiver_->set_peer_congested(congested);
  }
  // The peer's question serves as an answer too, since the real one may be lost in a break that only the peer sees.
  if (header.has(Header::asks) || (resuming_ && header.has(Header::answers))) {
    outbound_.rewind();
    resuming_ = false;
  }
  if (header.has(Header::asks)) owed_flags_ |= Header::answers;
  outbound_.release(*receiver_);

  const std::uint64_t expected = inbound_.expected();
  if (header.has(Header::numbered) && !inbound_.arrive(*receiver_, header, records, payload_size, place)) return false;
  // A link that breaks whenever it carries data has not recovered by exchanging greetings.
  const bool nothing_to_carry = outbound_.empty() && header.has(Header::answers) && header.number == expected;
  if (header.expected > acknowledged || inbound_.expected() > expected || nothing_to_carry) failures_ = 0;
  return true;
}

void Link::interrupt() {
  inbound_.forget_waiting();
  outbound_.take_back();
  outbound_.release(*receiver_);
  if (!used_) return;
  // An acknowledgement is what shows that the link works again.
  outbound_.urge();
  owed_flags_ |= Header::asks;
  resuming_ = true;
}

void Link::end() {
  ended_ = true;
  route_ = Route::unknown;
  inbound_.forget_waiting();
  outbound_.take_back();
  outbound_.abandon();
  outbound_.release(*receiver_);
}

}  // namespace weft::link
