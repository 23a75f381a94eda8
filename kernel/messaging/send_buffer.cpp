#include "kernel/messaging/send_buffer.hpp"

#include <mpi.h>

#include <new>

#include "ipc/round_up.hpp"
#include "ipc/slot.hpp"

namespace weft {
namespace {

// Malloc keeps the memory of shorter ones by itself. That of longer ones it may give back, and fault in again.
constexpr Bytes shortest_in_room = 16 << 10;
constexpr Bytes automatic_store = 32 << 20;

}  // namespace

bool SendBuffer::allows(Bytes size) const { return address_ == MPI_BUFFER_AUTOMATIC || size <= size_ - used(); }

std::optional<SendBuffer::Ticket> SendBuffer::reserve(Bytes size) {
  const std::lock_guard lock(mutex_);
  if (!allows(size)) return std::nullopt;
  waiting_.insert(waiting_.end(), next_);
  used_.store(used() + size, std::memory_order_relaxed);
  return next_++;
}

std::byte* SendBuffer::find_room(Bytes size) {
  if (size < shortest_in_room) return nullptr;
  const std::lock_guard lock(mutex_);
  if (store_ == nullptr) {
    const Bytes capacity = address_ == MPI_BUFFER_AUTOMATIC ? automatic_store : size_;
    store_.reset(new (std::nothrow) std::byte[capacity]);
    if (store_ != nullptr) gaps_.add(reinterpret_cast<std::uintptr_t>(store_.get()), capacity);
  }
  return reinterpret_cast<std::byte*>(gaps_.take(round_up(size, ipc::cache_line), ipc::cache_line).value_or(0));
}

void SendBuffer::release(Ticket ticket, Bytes size, const std::byte* room) {
  const std::lock_guard lock(mutex_);
  waiting_.erase(ticket);
  used_.store(used() - size, std::memory_order_relaxed);
  if (room != nullptr) gaps_.add(reinterpret_cast<std::uintptr_t>(room), round_up(size, ipc::cache_line));
}

SendBuffer::Ticket SendBuffer::next_ticket() const {
  const std::lock_guard lock(mutex_);
  return next_;
}

bool SendBuffer::has_sent_all_before(Ticket ticket) const {
  const std::lock_guard lock(mutex_);
  return waiting_.empty() || *waiting_.begin() >= ticket;
}

}  // namespace weft
