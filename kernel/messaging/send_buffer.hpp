// SendBuffer is the room that a program attached for buffered sends. It is an allowance: the messages that have to
// wait are copied to the heap, so the room never fragments and the program's pages stay untouched.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>

#include "kernel/object/object.hpp"
#include "kernel/object/units.hpp"

namespace weft {

class SendBuffer : public Object {
 public:
  // Numbers the messages in the order that they were buffered.
  using Ticket = std::uint64_t;

  SendBuffer(void* address, Bytes size) : address_(address), size_(size) {}

  void* address() const { return address_; }
  Bytes size() const { return size_; }
  Bytes used() const;

  std::optional<Ticket> reserve(Bytes size);
  void release(Ticket ticket, Bytes size);

  Ticket next_ticket() const;
  bool has_sent_all_before(Ticket ticket) const;

 private:
  void* address_;
  Bytes size_;
  mutable std::mutex mutex_;
  Bytes used_ = 0;
  Ticket next_ = 0;
  std::set<Ticket> waiting_;
};

// Null while none is attached.
using AttachedBuffer = Ref<SendBuffer>;

}  // namespace weft
