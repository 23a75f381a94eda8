// NoteLine is one end of a lane between a rank and its sidecar: it writes notes to one ring and reads the other.
#pragma once

#include <bitset>
#include <deque>
#include <optional>
#include <vector>

#include "ipc/sidecar_segment.hpp"

namespace weft::ipc {

// Wakes whoever sleeps on the eventfd, and says whether anyone did.
bool wake(SleepFlag& sleeps, int eventfd);

class NoteLine {
 public:
  // One whose slot and sizes are in range. The bytes are a private copy, valid until the next is received.
  struct Received : Note {
    std::span<const std::byte> bytes;
    std::span<const std::byte> payload;
  };

  NoteLine(Passage& out, Passage& in, SleepFlag& other_sleeps, int other_eventfd)
      : out_(out),
        in_(in),
        writer_(out.ring),
        reader_(in.ring),
        other_sleeps_(other_sleeps),
        other_eventfd_(other_eventfd) {}

  // What does not fit in the ring waits here, in order.
  void send(const Note& note, std::span<const std::byte> bytes = {});
  bool has_room(std::size_t size) { return backlog_.empty() && writer_.has_room(sizeof(Note) + size); }
  bool backed_up() const { return !backlog_.empty(); }
  // Looks for new room and uses it. Says whether there was any that someone waited for.
  bool flush();

  // The lowest free slot, which is the likeliest to be in the cache. A `released` note frees it.
  std::optional<std::uint32_t> take_slot();
  void free_slot(std::uint32_t slot) { taken_.reset(slot); }
  bool is_taken(std::uint32_t slot) const { return taken_[slot]; }
  std::size_t free_slots() const { return taken_.size() - taken_.count(); }
  std::byte* slot(std::uint32_t slot) const { return out_.slot(slot); }

  bool ready() const { return reader_.ready(); }
  std::optional<Received> receive();
  bool corrupt() const { return malformed_ || reader_.corrupt() || writer_.corrupt(); }

 private:
  Passage& out_;
  Passage& in_;
  RecordWriter writer_;
  RecordReader reader_;
  SleepFlag& other_sleeps_;
  int other_eventfd_;
  std::deque<std::pair<Note, std::vector<std::byte>>> backlog_;
  std::bitset<Passage::slot_count> taken_;
  bool malformed_ = false;

  bool write(const Note& note, std::span<const std::byte> bytes);
};

}  // namespace weft::ipc
