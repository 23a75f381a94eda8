#include "kernel/control/program_output.hpp"

#include <dlfcn.h>
#include <stdio_ext.h>

#include <cstdio>
#include <ostream>

namespace weft {
namespace {

// After sync_with_stdio(false), std::cout has a buffer of its own. It is looked up because naming it would make every
// rank construct the C++ streams at load.
void flush_cout() {
  void* stream = dlsym(RTLD_DEFAULT, "_ZSt4cout");
  const bool constructed = stream && *static_cast<void**>(stream) != nullptr;
  if (!constructed) return;
  if (std::streambuf* buffer = static_cast<std::ostream*>(stream)->rdbuf()) buffer->pubsync();
}

}  // namespace

void buffer_output_by_line() {
  constexpr std::size_t unbuffered = 1;
  constexpr std::size_t default_for_pipes = 4096;
  const std::size_t size = __fbufsize(stdout);
  if (size == unbuffered || size > default_for_pipes) return;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::fflush(stdout);
}

void flush_output_for_exit() {
  flush_cout();
  // Unlike fflush(nullptr), this does not wait for a thread that is blocked in reading a stream.
  fcloseall();
}

}  // namespace weft
