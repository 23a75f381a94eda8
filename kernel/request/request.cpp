#include "kernel/request/request.hpp"

#include "kernel/recovery/mishaps.hpp"

namespace weft {

Error truncation(const Envelope& envelope, Bytes size, Bytes capacity) {
  return fail(MPI_ERR_TRUNCATE, "the message from rank {} with tag {} has {} bytes, but the buffer holds {}",
              number(envelope.source), number(envelope.tag), size, capacity);
}

Error Request::explain() const {
  if (!failed()) return truncation(envelope, size, buffer.size());
  if (error == MPIX_ERR_REVOKED) return revocation();
  if (flags.kind == Kind::send) return fail(error, "the receiver has failed");
  if (envelope.source != any_source) return failure_of(envelope.source);
  return fail(error, "a rank that might have sent the message has failed; call MPIX_Comm_ack_failed to go on waiting");
}

}  // namespace weft
