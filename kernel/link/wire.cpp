#include "kernel/link/wire.hpp"

#include <cstring>

namespace weft::link {
namespace {

template <class T>
T read(ByteSpan bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

bool check_records(ByteSpan records, Bytes payload_size) {
  bool can_own_payload = false;
  while (!records.empty()) {
    if (records.size() < sizeof(RecordHeader)) return false;
    const auto record = read<RecordHeader>(records);
    const std::size_t size = sizeof record + record.payload_size + record.body_size;
    if (record.body_size > longest_body || record.payload_size > longest_inline_payload) return false;
    if (size > records.size()) return false;
    records = records.subspan(size);
    can_own_payload = record.payload_size == 0;
  }
  return payload_size == 0 || (can_own_payload && payload_size <= longest_payload);
}

}  // namespace

std::optional<Header> check_frame(ByteSpan head, Bytes payload_size) {
  if (head.size() < sizeof(Header)) return {};
  const auto header = read<Header>(head);
  const ByteSpan records = head.subspan(sizeof header);
  const Bytes window = header.window * Header::window_unit;
  if ((header.flags & ~Header::known_flags) != 0) return {};
  if (window < Grant::least_window || window > Grant::widest_window) return {};
  if (!header.has(Header::numbered) && !records.empty()) return {};
  if (!check_records(records, payload_size)) return {};
  return header;
}

Record take_record(ByteSpan& records) {
  const auto header = read<RecordHeader>(records);
  const ByteSpan payload = records.subspan(sizeof header, header.payload_size);
  const ByteSpan body = records.subspan(sizeof header + payload.size(), header.body_size);
  records = records.subspan(sizeof header + payload.size() + body.size());
  return {header.label, body, payload.data(), std::ssize(payload)};
}

}  // namespace weft::link
