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
    } else if (check_prefix()) {
      const std::byte* head = rest.data() + sizeof prefix_;
      rest = rest.subspan(sizeof prefix_ + prefix_.head_size);
      announce(head, peer, events);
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
  } else if (finished == Part::payload && kept) {
    events.landed(&events, peer, token_);
  }
}

bool FrameReader::check_prefix() {
  if (prefix_.head_size == 0) {
    state_ = prefix_.payload_size == 0 ? State::farewell : State::malformed;
  } else if (prefix_.head_size > WEFT_LARGEST_HEAD || prefix_.payload_size > WEFT_LARGEST_PAYLOAD) {
    state_ = State::malformed;
  }
  return state_ == State::reading;
}

void FrameReader::announce(const std::byte* head, weft_peer peer, weft_transport_events& events) {
  const weft_landing landing = events.arrived(&events, peer, head, prefix_.head_size, prefix_.payload_size);
  if (prefix_.payload_size == 0) return;
  token_ = landing.token;
  begin(Part::payload, landing.place, prefix_.payload_size);
}

}  // namespace weft::tcp
