#include "kernel/control/program_output.hpp"

#include <dlfcn.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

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

void wait_for_output_to_be_read() {
  constexpr int most_naps = 200;  // less than the time that an agent leaves for last words
  constexpr useconds_t nap = 1000;
  const auto has_unread = [](int stream) {
    struct stat status{};
    int unread = 0;
    return fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode) && ioctl(stream, FIONREAD, &unread) == 0 &&
           unread > 0;
  };
  for (int naps = 0; naps < most_naps && (has_unread(STDOUT_FILENO) || has_unread(STDERR_FILENO)); ++naps) usleep(nap);
}

}  // namespace weft
