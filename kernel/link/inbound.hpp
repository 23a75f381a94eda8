// Inbound is the receiving half of a link: it restores the order of frames and drops those that it has had.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "kernel/link/block_pool.hpp"
#include "kernel/link/receiver.hpp"

namespace weft::link {

// The calls that take a Receiver answer false if the stream is corrupt. What was taken until then stays taken.
class Inbound {
 public:
  explicit Inbound(BlockPool& blocks) : blocks_(blocks) {}

  std::uint64_t expected() const { return expected_; }
  bool acknowledgement_due() const { return acknowledgement_due_; }
  void note_acknowledged() { acknowledgement_due_ = false; }

  // Sets `place` if the frame's payload is wanted.
  bool arrive(Receiver& receiver, const Header& header, ByteSpan records, Bytes payload_size, std::byte*& place);
  // Where the payload of a frame may land before its turn, if anywhere.
  static std::byte* place_ahead(Receiver& receiver, ByteSpan records, Bytes payload_size);
  bool land(Receiver& receiver, std::uint64_t number);
  // For when no payload is landing any more. The sender still has these frames.
  void forget_waiting() { waiting_.clear(); }

 private:
  // A frame that has come early, or whose payload is landing.
  struct Waiting {
    std::vector<std::byte> records;
    Block payload;  // empty if it lands in place
    Bytes payload_size;
    bool urgent;
    bool whole;
  };

  // Gives where its payload lands.
  std::byte* keep(Receiver& receiver, const Header& header, ByteSpan records, Bytes payload_size);
  bool take_inline(Receiver& receiver, ByteSpan records, bool has_payload);
  Record bulk_record(const Waiting& frame) const;
  void finish_frame(bool urgent);
  bool take_waiting(Receiver& receiver);

  BlockPool& blocks_;
  std::uint64_t expected_ = 0;
  std::size_t taken_ = 0;  // bytes of the expected frame's records, which a replay must not deliver again
  bool acknowledgement_due_ = false;
  std::map<std::uint64_t, Waiting> waiting_;
};

}  // namespace weft::link
