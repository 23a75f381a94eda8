#include "kernel/request/request.hpp"

namespace weft {

Error truncation(const Envelope& envelope, Bytes size, Bytes capacity) {
  return fail(MPI_ERR_TRUNCATE, "the message from rank {} with tag {} has {} bytes, but the buffer holds {}",
              number(envelope.source), number(envelope.tag), size, capacity);
}

}  // namespace weft
