#include "kernel/messaging/buffered_send.hpp"

#include "kernel/checking/messages.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

class BufferedSend : public Operation {
 public:
  BufferedSend(Ref<SendBuffer> buffer, SendBuffer::Ticket ticket, const Buffer& from, const Endpoint& endpoint, Rank to,
               Tag tag)
      : buffer_(std::move(buffer)),
        ticket_(ticket),
        from_(from),
        trouble_(endpoint.trouble),
        to_(endpoint.peers().member(to)),
        envelope_(envelope_of(endpoint, tag)) {}
  ~BufferedSend() override { buffer_->release(ticket_, from_.size(), room_); }

  Result<> start(Lane& lane) override {
    // Again, under the lock: see refuse().
    if (trouble_.revoked) return revocation();
    if (send_at_once(lane.channel(to_), from_, envelope_)) return {};
    room_ = buffer_->find_room(from_.size());
    if (room_ == nullptr) overflow_ = std::make_unique_for_overwrite<std::byte[]>(from_.size());
    std::byte* const copy = room_ != nullptr ? room_ : overflow_.get();
    from_.pack(0, copy, from_.size());
    send_ = lane.send(packed_copy(copy, from_), to_, envelope_);
    return {};
  }

  Progress advance(Lane& lane, Driver /*driver*/) override {
    return reap(lane, send_) ? Progress::done : Progress::none;
  }

 private:
  Ref<SendBuffer> buffer_;
  SendBuffer::Ticket ticket_;
  Buffer from_;  // these two are readable only during start
  const Trouble& trouble_;
  ProcessName to_;
  Envelope envelope_;
  std::byte* room_ = nullptr;
  std::unique_ptr<std::byte[]> overflow_;
  Request* send_ = nullptr;
};

class Flush : public Operation {
 public:
  explicit Flush(Ref<SendBuffer> buffer) : buffer_(std::move(buffer)), end_(buffer_ ? buffer_->next_ticket() : 0) {}

  bool over() const { return !buffer_ || buffer_->has_sent_all_before(end_); }
  Result<> start(Lane& /*lane*/) override { return {}; }
  Progress advance(Lane& /*lane*/, Driver /*driver*/) override { return over() ? Progress::done : Progress::none; }

 private:
  Ref<SendBuffer> buffer_;
  SendBuffer::Ticket end_;
};

const AttachedBuffer& buffer_for(const Endpoint& endpoint) {
  if (endpoint.attached_buffer) return endpoint.attached_buffer;
  const Session* session = endpoint.peers().session();
  return session != nullptr && session->attached_buffer ? session->attached_buffer : process_buffer();
}

}  // namespace

AttachedBuffer& process_buffer() {
  static auto& buffer = *new AttachedBuffer;
  return buffer;
}

Result<> send_buffered(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag) {
  if (endpoint.trouble.revoked) return revocation();
  if (to == no_process) return {};
  if (has_failed(endpoint.peers().member(to))) return failure_of(to);
  const AttachedBuffer& buffer = buffer_for(endpoint);
  if (!buffer) return fail(MPI_ERR_BUFFER, "no buffer is attached for buffered sends; call MPI_Buffer_attach first");
  if (buffer->allows(from.size()) && send_if_short(endpoint, from, to, tag)) return {};
  auto ticket = buffer->reserve(from.size());
  while (!ticket && poll(every_lane)) ticket = buffer->reserve(from.size());
  if (!ticket) {
    return fail(MPI_ERR_BUFFER, "the message has {} bytes, but {} of the attached buffer's {} are free", from.size(),
                buffer->size() - buffer->used(), buffer->size());
  }
  auto send = std::make_unique<BufferedSend>(buffer, *ticket, from, endpoint, to, tag);
  abandon(RequestPool::at(WEFT_TRY(launch(endpoint, std::move(send)))));
  return {};
}

Result<> flush(const AttachedBuffer& buffer) {
  const Flush flush(buffer);
  wait_until(every_lane, [&] { return flush.over(); });
  return {};
}

Result<Handle> start_flush(const AttachedBuffer& buffer) {
  return launch(spare_lane(), nullptr, std::make_unique<Flush>(buffer));
}

}  // namespace weft
