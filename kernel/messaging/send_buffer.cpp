#include "kernel/messaging/send_buffer.hpp"

namespace weft {

Bytes SendBuffer::used() const {
  const std::lock_guard lock(mutex_);
  return used_;
}

std::optional<SendBuffer::Ticket> SendBuffer::reserve(Bytes size) {
  const std::lock_guard lock(mutex_);
  if (address_ != MPI_BUFFER_AUTOMATIC && size > size_ - used_) return std::nullopt;
  waiting_.insert(waiting_.end(), next_);
  used_ += size;
  return next_++;
}

void SendBuffer::release(Ticket ticket, Bytes size) {
  const std::lock_guard lock(mutex_);
  waiting_.erase(ticket);
  used_ -= size;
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
