#include "ipc/note_line.hpp"

#include <sys/eventfd.h>

#include <cstring>

namespace weft::ipc {

bool wake(SleepFlag& sleeps, int eventfd) {
  return sleeps.load() != 0 && sleeps.exchange(0) != 0 && eventfd_write(eventfd, 1) == 0;
}

bool NoteLine::write(const Note& note, std::span<const std::byte> bytes) {
  if (!writer_.write({std::as_bytes(std::span(&note, 1)), bytes})) return false;
  wake(other_sleeps_, other_eventfd_);
  return true;
}

void NoteLine::send(const Note& note, std::span<const std::byte> bytes) {
  if (backed_up() || !write(note, bytes)) backlog_.emplace_back(note, std::vector(bytes.begin(), bytes.end()));
}

bool NoteLine::flush() {
  const bool relieved = writer_.refresh();
  while (backed_up() && write(backlog_.front().first, backlog_.front().second)) backlog_.pop_front();
  return relieved;
}

std::optional<std::uint32_t> NoteLine::take_slot() {
  for (std::uint32_t slot = 0; slot < taken_.size(); ++slot) {
    if (taken_[slot]) continue;
    taken_.set(slot);
    return slot;
  }
  return {};
}

std::optional<NoteLine::Received> NoteLine::receive() {
  const std::span<const std::byte> record = reader_.read();
  if (record.empty()) return {};
  if (reader_.writer_waits()) wake(other_sleeps_, other_eventfd_);
  Note note{};
  std::memcpy(&note, record.data(), std::min(sizeof note, record.size()));
  malformed_ |= record.size() < sizeof note || record.size() > sizeof note + WEFT_LARGEST_HEAD ||
                note.slot >= Passage::slot_count || note.payload_size > WEFT_LARGEST_PAYLOAD ||
                (note.kind == Note::Kind::frame && record.size() == sizeof note) ||
                (note.kind == Note::Kind::released && !taken_[note.slot]);
  if (malformed_) return {};
  if (note.kind == Note::Kind::released) free_slot(note.slot);
  return Received{note, record.subspan(sizeof note), {in_.slot(note.slot), note.payload_size}};
}

}  // namespace weft::ipc
