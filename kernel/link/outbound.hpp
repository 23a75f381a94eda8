// Outbound is the sending half of a link: it gathers records into numbered frames, and keeps each frame until the
// peer's kernel has acknowledged it.
#pragma once

#include <algorithm>
#include <vector>

#include "kernel/link/block_pool.hpp"
#include "kernel/link/receiver.hpp"

namespace weft::link {

class Outbound {
 public:
  struct Frame {
    Block block;  // room for the header, the records, and the payload unless it is lent
    const std::byte* payload;
    void* token;
    std::uint32_t head_size;
    std::uint32_t payload_size;
    std::uint32_t stored;
    std::uint32_t posts_in_use;  // by the transport
    bool urgent;
    bool lent;
  };

  explicit Outbound(BlockPool& blocks) : blocks_(blocks) {}

  // Room in the open frame for a record and its payload. Null if the window is full.
  std::byte* claim(Bytes payload_size, bool bulk);
  // Each completes the claimed record. A bulk payload ends its frame.
  void add(std::uint8_t label, ByteSpan body, Bytes payload_size);
  void add_copied(std::uint8_t label, ByteSpan body, Bytes payload_size);
  // A loan that may be quiet asks for no acknowledgement if a copy would cost less. It then needs end_quiet_loans().
  void add_lent(std::uint8_t label, ByteSpan body, ByteSpan payload, void* token, bool may_be_quiet);
  bool could_be_quiet(Bytes payload_size) const {
    return loud_loans_ == 0 && quiet_bytes_ + payload_size <= std::min(longest_packed_payload, window_ - stored_);
  }
  bool has_quiet_loans() const { return quiet_bytes_ > 0; }
  // In a stream of loans, several share one acknowledgement. The last of them need urge().
  bool has_sharing_loans() const { return shared_bytes_ > 0; }
  // Copies and returns those that have not been acknowledged meanwhile, or else urges.
  void end_quiet_loans(Receiver& receiver);
  // Makes a lent payload the frame's own, and gives the room that the caller must copy it to.
  std::byte* adopt_payload(Frame& frame);

  bool has_open_frame() const { return open_size_ > Bytes{sizeof(Header)}; }
  Bytes open_size() const { return open_size_; }
  void seal() { seal({}, 0, nullptr, false); }
  // Makes sure that all that has been added will be acknowledged.
  void urge();

  bool empty() const { return first_ == end_ && !has_open_frame(); }
  bool has_unposted() const { return next_ < end_; }
  std::uint64_t next_number() const { return next_; }
  std::uint64_t ever_posted() const { return fresh_; }
  Frame& next() { return at(next_); }
  // Says whether that was a replay.
  bool note_posted(bool in_use);
  void note_sent(std::uint64_t number);

  std::uint64_t acknowledged() const { return acknowledged_; }
  // False if that frame has never been posted.
  bool acknowledge(std::uint64_t expected);
  Bytes window() const { return window_; }
  void set_window(Bytes window) { window_ = window; }
  void rewind() { next_ = acknowledged_; }
  // The transport has given up every payload.
  void take_back();
  // Counts everything as acknowledged.
  void abandon();
  // Lets go of the frames that are acknowledged and not in use.
  void release(Receiver& receiver);

 private:
  Frame& at(std::uint64_t number) { return frames_[number & mask_]; }
  void open(Bytes size);
  void widen_open(Bytes size);
  void widen_ring();
  void seal(ByteSpan payload, Bytes copied, void* token, bool urgent);
  void seal_full();
  bool shares_acknowledgement(Bytes payload_size);
  void return_loan(Frame& frame, Receiver& receiver);

  BlockPool& blocks_;
  Block open_;
  Bytes open_size_ = sizeof(Header);
  std::vector<Frame> frames_;  // a ring, by number
  std::uint64_t mask_ = 0;
  // first_ <= acknowledged_ <= next_ <= fresh_ <= end_
  std::uint64_t first_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t fresh_ = 0;  // the first frame that has never been posted
  std::uint64_t end_ = 0;
  std::uint64_t urged_end_ = 0;  // one past the latest urgent frame
  Bytes stored_ = 0;
  Bytes stored_since_urged_ = 0;
  std::uint64_t first_quiet_ = 0;
  Bytes quiet_bytes_ = 0;
  Bytes shared_bytes_ = 0;
  int loans_ = 0;       // tokens that have not been returned
  int loud_loans_ = 0;  // to come, since a quiet one was in vain
  Bytes window_ = Grant::least_window;
};

}  // namespace weft::link
