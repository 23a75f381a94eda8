#include "plugins/transport/tcp/frame_reader.hpp"

#include <algorithm>
#include <cstring>

namespace weft::tcp {

void FrameReader::take(std::size_t in_gap, std::span<const std::byte> rest, weft_peer peer,
                       weft_transport_events& events) {
  if (in_gap > 0) advance(in_gap, peer, events);
  while (!rest.empty() && state_ == State::reading) {
    if (part_ != Part::none) {
      const std::size_t count = std::min(missing_, rest.size());
      if (place_ != nullptr) std::memcpy(place_, rest.data(), count);
      rest = rest.subspan(count);
      advance(count, peer, events);
      continue;
    }
    if (rest.size() >= sizeof prefix_) std::memcpy(&prefix_, rest.data(), sizeof prefix_);
    if (rest.size() < sizeof prefix_ + prefix_.head_size) {
      begin(Part::prefix, &prefix_, sizeof prefix_);
    } else {
      const std::byte* head = rest.data() + sizeof prefix_;
      rest = rest.subspan(sizeof prefix_ + prefix_.head_size);
      if (check_prefix()) announce(head, peer, events);
    }
  }
}

void FrameReader::begin(Part part, void* place, std::size_t size) {
  part_ = part;
  place_ = static_cast<std::byte*>(place);
  missing_ = size;
}

void FrameReader::advance(std::size_t count, weft_peer peer, weft_transport_events& events) {
  const bool kept = place_ != nullptr;
  if (kept) place_ += count;
  missing_ -= count;
  if (missing_ > 0) return;
  const Part finished = part_;
  begin(Part::none, nullptr, 0);
  if (finished == Part::prefix && check_prefix()) {
    head_ = std::make_unique_for_overwrite<std::byte[]>(prefix_.head_size);
    begin(Part::head, head_.get(), prefix_.head_size);
  } else if (finished == Part::head) {
    announce(head_.get(), peer, events);
    head_.reset();
  } else if (finished == Part::payload) {
    receipts_owed += prefix_.kind == Prefix::Kind::lent_frame;
    if (kept) events.landed(&events, peer, token_);
  }
}

// Says whether a head follows.
bool FrameReader::check_prefix() {
  using enum Prefix::Kind;
  const bool has_head = prefix_.kind == frame || prefix_.kind == lent_frame;
  if (prefix_.kind > farewell || has_head != (prefix_.head_size > 0) || prefix_.head_size > WEFT_LARGEST_HEAD ||
      prefix_.payload_size > (has_head ? WEFT_LARGEST_PAYLOAD : 0)) {
    state_ = State::malformed;
    return false;
  }
  receipts_heard += prefix_.receipts;
  if (prefix_.kind == farewell) state_ = State::farewell;
  return has_head;
}

void FrameReader::announce(const std::byte* head, weft_peer peer, weft_transport_events& events) {
  const weft_landing landing = events.arrived(&events, peer, head, prefix_.head_size, prefix_.payload_size);
  frames_since_payload_ = prefix_.payload_size > 0 ? 0 : std::min(frames_since_payload_ + 1, frames_remembered);
  if (prefix_.payload_size == 0) return;
  latest_payload_ = prefix_.payload_size;
  token_ = landing.token;
  begin(Part::payload, landing.place, prefix_.payload_size);
}

}  // namespace weft::tcp
