#include "ipc/descriptor.hpp"

#include <unistd.h>

namespace weft::ipc {

void Descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

}  // namespace weft::ipc
