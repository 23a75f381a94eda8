#include "tools/mpiexec/destination.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {
namespace {

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

bool has_room(int descriptor) {
  pollfd request{.fd = descriptor, .events = POLLOUT};
  return poll(&request, 1, 0) > 0;
}

}  // namespace

// Making the descriptor itself nonblocking would change it for the user's shell as well. A pipe that polls writable
// takes PIPE_BUF bytes at once; a terminal promises nothing, so it is opened anew.
Destination::Destination(int descriptor) : descriptor_(descriptor), is_terminal_(isatty(descriptor)) {
  const mode_t mode = status_of(descriptor).st_mode;
  has_reader_ = is_terminal_ || S_ISFIFO(mode) || S_ISSOCK(mode);
  if (is_terminal_) {
    const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
    reopened_.reset(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  }
}

bool Destination::flush() {
  while (written_ < queue_.size() && error_ == 0) {
    if (has_reader_ && !has_room(descriptor())) return false;
    const std::string_view piece = std::string_view(queue_).substr(written_, has_reader_ ? PIPE_BUF : queue_.size());
    const ssize_t length = write(descriptor(), piece.data(), piece.size());
    if (length >= 0) {
      written_ += length;
    } else if (errno == EAGAIN) {
      return false;
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
  queue_.clear();
  written_ = 0;
  return true;
}

bool same_file(int first, int second) {
  const struct stat one = status_of(first);
  const struct stat other = status_of(second);
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

}  // namespace weft::launch
