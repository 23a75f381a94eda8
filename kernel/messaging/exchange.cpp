#include "kernel/messaging/exchange.hpp"

#include "kernel/checking/messages.hpp"
#include "kernel/messaging/point_to_point.hpp"

namespace weft {

Result<> Exchange::start(Lane& lane) {
  if (endpoint_.trouble.revoked) {
    error_ = MPIX_ERR_REVOKED;
    return {};
  }
  if (out_.peer != no_process) {
    const ProcessName to = endpoint_.peers().member(out_.peer);
    const Envelope envelope = envelope_of(endpoint_, out_.tag);
    if (!send_at_once(lane.channel(to), out_.buffer, envelope)) {
      if (in_place_ && in_.peer != no_process) {
        copy_ = std::make_unique_for_overwrite<std::byte[]>(out_.buffer.size());
        out_.buffer.pack(0, copy_.get(), out_.buffer.size());
        out_.buffer = packed_copy(copy_.get(), out_.buffer);
      }
      send_ = lane.send(out_.buffer, to, envelope);
    }
  }
  if (in_.peer != no_process) receive_ = &lane.receive(in_.buffer, {endpoint_.context(), in_.peer, in_.tag});
  return {};
}

Progress Exchange::advance(Lane& lane, Driver /*driver*/) {
  if (receive_ != nullptr && receive_->done()) {
    received_ = receive_->envelope;
    received_size_ = receive_->size;
    cancelled_ = receive_->flags.cancelled;
  }
  return reap(lane, receive_, error_) && reap(lane, send_, error_) ? Progress::done : Progress::none;
}

void Exchange::cancel(Lane& lane) {
  if (receive_ != nullptr && !receive_->done()) cancel_receive(lane, *receive_);
  if (send_ != nullptr && !send_->done()) cancel_send(lane, *send_);
}

Result<> Exchange::finish(Status& status) {
  describe(&status, received_.source, received_.tag, std::min(received_size_, in_.buffer.size()));
  set_cancelled(status, cancelled_);
  if (error_ != MPI_SUCCESS) return endpoint_.trouble.explain();
  if (received_size_ > in_.buffer.size()) return truncation(received_, received_size_, in_.buffer.size());
  return {};
}

}  // namespace weft
