#include "kernel/link/outbound.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ipc/copy.hpp"

namespace weft::link {
namespace {

// The most that a record adds to a frame, beyond its payload.
constexpr Bytes record_overhead = sizeof(RecordHeader) + longest_body;
// A frame of small records ends here, so that the peer works on it while the next is filled.
constexpr Bytes longest_gathering = 32 << 10;
// A shorter frame has memory of its own size, since it may be kept for long.
constexpr Bytes shortest_pooled = 8 << 10;
// Acknowledgements that come this often keep a window open.
constexpr Bytes acknowledgements_per_window = 4;

}  // namespace

std::byte* Outbound::claim(Bytes payload_size, bool bulk) {
  const Bytes limit = bulk || payload_size > longest_lone_inline_payload ? BlockPool::block_size : longest_gathering;
  if (open_size_ + record_overhead + payload_size > limit) seal();
  if (!open_) {
    // One number stays free for urge().
    if (stored_ >= window_ || end_ - first_ + 1 >= frames_in_flight) return nullptr;
    const Bytes size = open_size_ + record_overhead + payload_size;
    open_in_block_ = size >= shortest_pooled;
    open_ = open_in_block_ ? blocks_.take() : std::make_unique_for_overwrite<std::byte[]>(size);
  } else if (!open_in_block_) {
    move_to_block();
  }
  return open_.get() + open_size_ + (bulk ? record_overhead : Bytes{sizeof(RecordHeader)});
}

[[gnu::noinline]] void Outbound::move_to_block() {
  Storage block = blocks_.take();
  std::memcpy(block.get(), open_.get(), open_size_);
  open_ = std::move(block);
  open_in_block_ = true;
}

// Also gives the memory of a frame that was never opened.
[[gnu::noinline]] Storage Outbound::move_out_of_block(Bytes size) {
  Storage storage = std::make_unique_for_overwrite<std::byte[]>(size);
  if (open_) {
    std::memcpy(storage.get(), open_.get(), size);
    blocks_.give_back(std::move(open_));
  }
  return storage;
}

void Outbound::add(std::uint8_t label, ByteSpan body, Bytes payload_size) {
  const RecordHeader header{label, static_cast<std::uint8_t>(body.size()), static_cast<std::uint16_t>(payload_size)};
  std::memcpy(open_.get() + open_size_, &header, sizeof header);
  open_size_ += Bytes{sizeof header} + payload_size;
  ipc::copy(open_.get() + open_size_, body.data(), std::ssize(body));
  open_size_ += std::ssize(body);
}

void Outbound::add_copied(std::uint8_t label, ByteSpan body, Bytes payload_size) {
  const Bytes start = open_size_ + record_overhead;
  add(label, body, 0);
  seal(ByteSpan(open_.get() + start, payload_size), start + payload_size, nullptr, false);
}

void Outbound::add_lent(std::uint8_t label, ByteSpan body, ByteSpan payload, void* token) {
  add(label, body, 0);
  seal(payload, 0, token, token != nullptr);
}

// `copied` is where in the block the payload ends, if it is there.
void Outbound::seal(ByteSpan payload, Bytes copied, void* token, bool urgent) {
  const Bytes head_size = std::exchange(open_size_, sizeof(Header));
  const Bytes stored = std::max(head_size, copied);
  const bool pooled = stored >= shortest_pooled;
  Storage storage = pooled || (open_ && !open_in_block_) ? std::move(open_) : move_out_of_block(stored);
  const std::byte* const address = copied != 0 ? storage.get() + copied - payload.size() : payload.data();
  stored_ += stored;
  stored_since_urged_ += stored;
  urgent = urgent || stored_since_urged_ >= window_ / acknowledgements_per_window ||
           end_ - std::max(urged_end_, acknowledged_) >= frames_in_flight / acknowledgements_per_window;
  frames_.push_back({std::move(storage), address, token, static_cast<std::uint32_t>(head_size),
                     static_cast<std::uint32_t>(payload.size()), static_cast<std::uint32_t>(stored), 0, urgent, pooled,
                     copied == 0 && !payload.empty()});
  ++end_;
  if (!urgent) return;
  urged_end_ = end_;
  stored_since_urged_ = 0;
}

void Outbound::urge() {
  if (has_open_frame() || std::max(urged_end_, acknowledged_) < end_) seal({}, 0, nullptr, true);
}

bool Outbound::note_posted(bool in_use) {
  next().posts_in_use += in_use ? 1 : 0;
  const bool replayed = next_++ < fresh_;
  fresh_ = std::max(fresh_, next_);
  return replayed;
}

void Outbound::note_sent(std::uint64_t number) {
  if (number < first_ || number >= end_) return;
  if (std::uint32_t& posts = frames_[number - first_].posts_in_use; posts > 0) --posts;
}

bool Outbound::acknowledge(std::uint64_t expected) {
  if (expected > fresh_) return false;
  acknowledged_ = std::max(acknowledged_, expected);
  next_ = std::max(next_, acknowledged_);
  return true;
}

void Outbound::take_back() {
  for (Frame& frame : frames_) frame.posts_in_use = 0;
}

void Outbound::abandon() {
  if (has_open_frame()) seal();
  acknowledged_ = next_ = fresh_ = end_;
}

void Outbound::release(Receiver& receiver) {
  while (first_ < acknowledged_ && frames_.front().posts_in_use == 0) {
    Frame frame = std::move(frames_.front());
    frames_.pop_front();
    ++first_;
    stored_ -= frame.stored;
    // Where traffic goes both ways, acknowledgements come unasked.
    stored_since_urged_ = std::min(stored_since_urged_, stored_);
    if (frame.pooled) blocks_.give_back(std::move(frame.storage));
    if (frame.token != nullptr) receiver.returned(frame.token);
  }
}

}  // namespace weft::link
