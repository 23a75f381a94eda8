#include "ipc/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace weft::ipc {

void Descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

Descriptor above_standard_streams(int number) {
  Descriptor given(number);
  if (!given || number > STDERR_FILENO) return given;
  return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

}  // namespace weft::ipc
