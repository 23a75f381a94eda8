#include "kernel/request/request.hpp"

namespace weft {

Error Request::truncation() const {
  return fail(MPI_ERR_TRUNCATE, "the message from rank {} with tag {} has {} bytes, but the buffer holds {}",
              number(envelope.source), number(envelope.tag), size, buffer.size());
}

}  // namespace weft
