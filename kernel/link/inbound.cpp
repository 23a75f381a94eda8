#include "kernel/link/inbound.hpp"

namespace weft::link {

bool Inbound::arrive(Receiver& receiver, const Header& header, ByteSpan records, Bytes payload_size,
                     std::byte*& place) {
  if (header.number < expected_ || waiting_.contains(header.number)) return true;
  if (header.number - expected_ >= frames_in_flight) return false;
  const bool next = header.number == expected_;
  if (next && !take_inline(receiver, records, payload_size != 0)) return false;
  if (next && payload_size == 0) {
    finish_frame(header.has(Header::urgent));
    return waiting_.empty() || take_waiting(receiver);
  }
  place = keep(receiver, header, records, payload_size);
  return true;
}

[[gnu::noinline]] std::byte* Inbound::keep(Receiver& receiver, const Header& header, ByteSpan records,
                                           Bytes payload_size) {
  Waiting& frame = waiting_[header.number];
  frame = {{records.begin(), records.end()}, {}, payload_size, header.has(Header::urgent), payload_size == 0};
  if (frame.whole) return nullptr;
  std::byte* const place =
      header.number == expected_ ? receiver.place(bulk_record(frame)) : place_ahead(receiver, records, payload_size);
  if (place != nullptr) return place;
  frame.payload = blocks_.take(payload_size);
  return frame.payload.bytes.get();
}

std::byte* Inbound::place_ahead(Receiver& receiver, ByteSpan records, Bytes payload_size) {
  if (payload_size == 0) return nullptr;
  const Record record = take_record(records);
  return records.empty() ? receiver.place_ahead({record.label, record.body, nullptr, payload_size, true}) : nullptr;
}

bool Inbound::land(Receiver& receiver, std::uint64_t number) {
  const auto frame = waiting_.find(number);
  if (frame == waiting_.end()) return false;
  frame->second.whole = true;
  return take_waiting(receiver);
}

// Delivers the expected frame's records, except the one that owns its payload.
bool Inbound::take_inline(Receiver& receiver, ByteSpan records, bool has_payload) {
  // Walking from the start keeps to the checked boundaries, even if a replay differs from the original.
  for (ByteSpan rest = records; !rest.empty();) {
    const bool fresh = records.size() - rest.size() >= taken_;
    const Record record = take_record(rest);
    if (has_payload && rest.empty()) return records.size() - sizeof(RecordHeader) - record.body.size() == taken_;
    if (!fresh) continue;
    if (!receiver.take(record)) return false;
    taken_ = records.size() - rest.size();
  }
  return true;
}

Record Inbound::bulk_record(const Waiting& frame) const {
  ByteSpan rest = ByteSpan(frame.records).subspan(taken_);
  const Record record = take_record(rest);
  return {record.label, record.body, frame.payload.bytes.get(), frame.payload_size, true};
}

void Inbound::finish_frame(bool urgent) {
  ++expected_;
  taken_ = 0;
  acknowledgement_due_ |= urgent;
}

[[gnu::noinline]] bool Inbound::take_waiting(Receiver& receiver) {
  while (!waiting_.empty()) {
    auto& [number, frame] = *waiting_.begin();
    if (number != expected_ || !frame.whole) break;
    if (!take_inline(receiver, frame.records, frame.payload_size != 0)) return false;
    if (frame.payload_size != 0 && !receiver.take(bulk_record(frame))) return false;
    finish_frame(frame.urgent);
    blocks_.give_back(std::move(frame.payload));
    waiting_.erase(waiting_.begin());
  }
  return true;
}

}  // namespace weft::link
