// Reads the start of a file of /proc or /sys.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>

#include "ipc/descriptor.hpp"

namespace weft::ipc {

// Empty if it cannot be read.
inline std::string read_system_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 8192> text;
  const ssize_t length = file ? read(file.get(), text.data(), text.size()) : 0;
  return {text.begin(), text.begin() + std::max<ssize_t>(length, 0)};
}

}  // namespace weft::ipc
