#include "tools/mpiexec/streams/destination.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {
namespace {

// What a child may have on its way bounds its parent's memory. For both streams it fits into the parent's socket, since
// a host that takes nothing for long counts as dead, and its agent may only be waiting for a file system.
constexpr std::size_t largest_text = 32 << 10;
constexpr int texts_in_flight = 2;

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

bool is_writable(int descriptor) {
  pollfd request{.fd = descriptor, .events = POLLOUT};
  return poll(&request, 1, 0) > 0;
}

}  // namespace

bool Destination::flush() {
  while (written_ < queue_.size() && error == 0) {
    const std::size_t length = write(std::string_view(queue_).substr(written_));
    if (length == 0) return false;
    written_ += length;
  }
  queue_.clear();
  written_ = 0;
  return true;
}

// Making the descriptor itself nonblocking would change it for the user's shell as well. A pipe that polls writable
// takes PIPE_BUF bytes at once; a terminal promises nothing, so it is opened anew.
OwnStream::OwnStream(EventLoop& loop, int descriptor) : loop_(loop), descriptor_(descriptor) {
  const mode_t mode = status_of(descriptor).st_mode;
  if (isatty(descriptor)) {
    ioctl(descriptor, TIOCGWINSZ, &terminal.emplace());
    const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
    reopened_.reset(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (reopened_) descriptor_ = reopened_.get();
  }
  has_reader_ = terminal || S_ISFIFO(mode) || S_ISSOCK(mode);
}

std::size_t OwnStream::write(std::string_view text) {
  if (!has_reader_ || is_writable(descriptor_)) {
    const ssize_t length = TEMP_FAILURE_RETRY(
        ::write(descriptor_, text.data(), std::min<std::size_t>(text.size(), has_reader_ ? PIPE_BUF : SSIZE_MAX)));
    if (length > 0) return length;
    if (length < 0 && errno != EAGAIN) {
      error = errno;
      return text.size();
    }
  }
  const auto resume = [this] {
    loop_.forget(descriptor_);
    has_room();
  };
  loop_.watch(descriptor_, resume, EPOLLOUT);
  return 0;
}

Uplink::Uplink(Tree& tree, int stream, Terminal end) : tree_(tree), stream_(stream), credits_(texts_in_flight) {
  terminal = end;
}

void Uplink::take_credit() {
  if (credits_++ == 0) has_room();
}

// Lines are kept whole where they can be, so that a slow network does not make the parent's other sources wait.
std::size_t Uplink::write(std::string_view text) {
  if (credits_ == 0) return 0;
  if (text.size() > largest_text) {
    const std::size_t newline = text.rfind('\n', largest_text - 1);
    text = text.substr(0, newline == std::string::npos ? largest_text : newline + 1);
  }
  Weft__Tree__Text message = WEFT__TREE__TEXT__INIT;
  message.stream = stream_;
  message.text = ipc::bytes_field(text);
  tree_.send(tree_.shape().parent_of(tree_.self()), message.base);
  --credits_;
  return text.size();
}

bool same_file(int first, int second) {
  const struct stat one = status_of(first);
  const struct stat other = status_of(second);
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

}  // namespace weft::launch
