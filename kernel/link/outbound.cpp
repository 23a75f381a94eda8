#include "kernel/link/outbound.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ipc/copy.hpp"
#include "ipc/round_up.hpp"

namespace weft::link {
namespace {

// The most that a record adds to a frame, beyond its payload.
constexpr Bytes record_overhead = sizeof(RecordHeader) + longest_body;
// A frame of small records ends here, so that the peer works on it while the next is filled. It is one packet.
constexpr Bytes longest_gathering = 63 << 10;
constexpr Bytes growth_of_gathering = 4;
// A transport that goes on using a payload after its post will probably do so with the next.
constexpr int loans_after_vain_quiet = 256;
// An exchange has no more loans than this under way, and a frame that urged for the last would only add to it.
constexpr int loans_before_stream = 4;
// An acknowledgement costs little beside so much, and a program that waits for the oldest send still goes on in time.
constexpr Bytes most_shared_bytes = 1 << 20;
constexpr std::uint64_t most_sharing_frames = 16;
// Acknowledgements that come this often keep a window open.
constexpr Bytes acknowledgements_per_window = 4;

}  // namespace

std::byte* Outbound::claim(Bytes payload_size, bool bulk) {
  const Bytes block = payload_size > longest_copied_payload ? BlockPool::largest : BlockPool::large;
  const Bytes limit = bulk || payload_size > longest_lone_inline_payload ? block
                      : payload_size > 4000                              ? 65400
                                                                         : longest_gathering;
  const Bytes size = record_overhead + payload_size;
  if (open_size_ + size > limit) [[unlikely]] {
    seal_full();
  }
  if (!open_.bytes) {
    // One number stays free for urge().
    if (stored_ >= window_ || end_ - first_ + 1 >= frames_in_flight) return nullptr;
    open(open_size_ + size);
  } else if (open_size_ + size > open_.size) [[unlikely]] {
    widen_open(open_size_ + size);
  }
  return open_.bytes.get() + open_size_ + (bulk ? record_overhead : Bytes{sizeof(RecordHeader)});
}

// All that the frame needs is taken here, so that completing it cannot fail.
void Outbound::open(Bytes size) {
  if (end_ - first_ == frames_.size()) [[unlikely]] {
    widen_ring();
  }
  open_ = blocks_.take(size);
}

[[gnu::noinline]] void Outbound::widen_open(Bytes size) {
  Block block = blocks_.take(std::max(size, std::min(growth_of_gathering * open_.size, BlockPool::large)));
  std::memcpy(block.bytes.get(), open_.bytes.get(), open_size_);
  blocks_.give_back(std::exchange(open_, std::move(block)));
}

[[gnu::noinline]] void Outbound::widen_ring() {
  std::vector<Frame> wider(std::max<std::size_t>(2 * frames_.size(), 2));
  for (std::uint64_t number = first_; number < end_; ++number) wider[number % wider.size()] = std::move(at(number));
  frames_ = std::move(wider);
  mask_ = frames_.size() - 1;
}

[[gnu::noinline]] void Outbound::seal_full() { seal(); }

void Outbound::add(std::uint8_t label, ByteSpan body, Bytes payload_size) {
  const RecordHeader header{label, static_cast<std::uint8_t>(body.size()), static_cast<std::uint16_t>(payload_size)};
  std::memcpy(open_.bytes.get() + open_size_, &header, sizeof header);
  open_size_ += Bytes{sizeof header} + payload_size;
  ipc::copy(open_.bytes.get() + open_size_, body.data(), std::ssize(body));
  open_size_ += std::ssize(body);
}

void Outbound::add_copied(std::uint8_t label, ByteSpan body, Bytes payload_size) {
  const Bytes start = open_size_ + record_overhead;
  add(label, body, 0);
  seal(ByteSpan(open_.bytes.get() + start, payload_size), start + payload_size, nullptr, false);
}

void Outbound::add_lent(std::uint8_t label, ByteSpan body, ByteSpan payload, void* token, bool may_be_quiet) {
  const bool quiet = may_be_quiet && could_be_quiet(std::ssize(payload));
  if (quiet) {
    if (quiet_bytes_ == 0) first_quiet_ = end_;
    quiet_bytes_ += std::ssize(payload);
  }
  if (may_be_quiet && loud_loans_ > 0) --loud_loans_;
  add(label, body, 0);
  seal(payload, 0, token, token != nullptr && !quiet && !shares_acknowledgement(std::ssize(payload)));
  if (token != nullptr) ++loans_;
}

bool Outbound::shares_acknowledgement(Bytes payload_size) {
  shared_bytes_ += payload_size;
  return loans_ >= loans_before_stream && shared_bytes_ < most_shared_bytes && end_ - urged_end_ < most_sharing_frames;
}

void Outbound::return_loan(Frame& frame, Receiver& receiver) {
  --loans_;
  receiver.returned(std::exchange(frame.token, nullptr));
}

void Outbound::end_quiet_loans(Receiver& receiver) {
  for (; quiet_bytes_ > 0 && first_quiet_ < end_; ++first_quiet_) {
    if (first_quiet_ < acknowledged_) continue;
    Frame& frame = at(first_quiet_);
    if (frame.token == nullptr) continue;
    if (frame.posts_in_use > 0) {
      loud_loans_ = loans_after_vain_quiet;
      return urge();
    }
    const std::byte* const lent = frame.payload;
    ipc::copy(adopt_payload(frame), lent, frame.payload_size);
    return_loan(frame, receiver);
  }
  quiet_bytes_ = 0;
}

std::byte* Outbound::adopt_payload(Frame& frame) {
  const Bytes start = round_up(Bytes{frame.head_size}, ipc::cache_line);
  Block block = blocks_.take(start + frame.payload_size);
  std::memcpy(block.bytes.get(), frame.block.bytes.get(), frame.head_size);
  blocks_.give_back(std::exchange(frame.block, std::move(block)));
  std::byte* const room = frame.block.bytes.get() + start;
  frame.payload = room;
  frame.lent = false;
  frame.stored += frame.payload_size;
  stored_ += frame.payload_size;
  stored_since_urged_ += frame.payload_size;
  return room;
}

// `copied` is where in the block the payload ends, if it is there.
void Outbound::seal(ByteSpan payload, Bytes copied, void* token, bool urgent) {
  const Bytes head_size = std::exchange(open_size_, sizeof(Header));
  const Bytes stored = std::max(head_size, copied);
  stored_ += stored;
  stored_since_urged_ += stored;
  urgent = urgent || stored_since_urged_ >= window_ / acknowledgements_per_window ||
           end_ - std::max(urged_end_, acknowledged_) >= frames_in_flight / acknowledgements_per_window;
  Frame& frame = at(end_++);
  frame.block = std::exchange(open_, {});
  frame.payload = payload.data();
  frame.token = token;
  frame.head_size = static_cast<std::uint32_t>(head_size);
  frame.payload_size = static_cast<std::uint32_t>(payload.size());
  frame.stored = static_cast<std::uint32_t>(stored);
  frame.urgent = urgent;
  frame.lent = copied == 0 && !payload.empty();
  if (!urgent) return;
  urged_end_ = end_;
  stored_since_urged_ = quiet_bytes_ = shared_bytes_ = 0;
}

[[gnu::noinline]] void Outbound::urge() {
  shared_bytes_ = 0;
  if (!has_open_frame() && std::max(urged_end_, acknowledged_) >= end_) return;
  if (!open_.bytes) open(open_size_);
  seal({}, 0, nullptr, true);
}

bool Outbound::note_posted(bool in_use) {
  next().posts_in_use += in_use ? 1 : 0;
  const bool replayed = next_++ < fresh_;
  fresh_ = std::max(fresh_, next_);
  return replayed;
}

void Outbound::note_sent(std::uint64_t number) {
  if (number < first_ || number >= end_) return;
  if (std::uint32_t& posts = at(number).posts_in_use; posts > 0) --posts;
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
  while (first_ < acknowledged_ && at(first_).posts_in_use == 0) {
    Frame& frame = at(first_++);
    stored_ -= frame.stored;
    // Where traffic goes both ways, acknowledgements come unasked.
    stored_since_urged_ = std::min(stored_since_urged_, stored_);
    blocks_.give_back(std::move(frame.block));
    if (frame.token != nullptr) return_loan(frame, receiver);
  }
}

}  // namespace weft::link
