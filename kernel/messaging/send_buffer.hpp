// SendBuffer is the room that a program attached for buffered sends. It is an allowance: the messages that have to
// wait are copied to the heap, so the room never fragments and the program's pages stay untouched.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "kernel/memory/free_space.hpp"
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
  Bytes used() const { return used_.load(std::memory_order_relaxed); }
  bool allows(Bytes size) const;

  std::optional<Ticket> reserve(Bytes size);
  // For a reserved message that has to wait: memory that is kept for the next. Null if it needs an allocation.
  std::byte* find_room(Bytes size);
  void release(Ticket ticket, Bytes size, const std::byte* room);

  Ticket next_ticket() const;
  bool has_sent_all_before(Ticket ticket) const;

 private:
  void* address_;
  Bytes size_;
  mutable std::mutex mutex_;
  std::atomic<Bytes> used_ = 0;         // changed under the lock
  std::unique_ptr<std::byte[]> store_;  // made on first use
  FreeSpace gaps_;                      // in that
  Ticket next_ = 0;
  std::set<Ticket> waiting_;
};

// Null while none is attached.
using AttachedBuffer = Ref<SendBuffer>;

}  // namespace weft
