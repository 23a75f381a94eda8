#include "plugins/transport/tcp/lender.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "ipc/string_move.hpp"
#include "plugins/transport/tcp/system_calls.hpp"

namespace weft::tcp {
namespace {

// A larger one gains nothing, and all of a user's pipes share a quota.
constexpr int pipe_size = 256 << 10;

}  // namespace

bool lending_pays() {
#if defined(__x86_64__)
  return !__builtin_cpu_is("amd") || !ipc::string_move_is_best();
#else
  return true;
#endif
}

ssize_t Lender::send(int socket, std::span<iovec> pieces) {
  if (waiting_ == 0 ? fill(pieces) : borrower_ == socket) {
    borrower_ = socket;
    const ssize_t count = drain(socket);
    if (count > 0) waiting_ -= count;
    if (count >= 0 || (errno != EINVAL && errno != ENOSYS && errno != EPERM)) return count;
    forget(socket);
    threshold_ = 0;
  }
  return send_pieces(socket, pieces);
}

void Lender::forget(int socket) {
  if (borrower_ != socket || waiting_ == 0) return;
  *this = Lender(threshold_);
}

bool Lender::fill(std::span<const iovec> pieces) {
  if (threshold_ != 0 && !inlet_) {
    std::array<int, 2> ends{-1, -1};
    const bool made = pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0;
    outlet_ = ipc::above_standard_streams(ends[0]);
    inlet_ = ipc::above_standard_streams(ends[1]);
    if (!made || !outlet_ || fcntl(inlet_.get(), F_SETPIPE_SZ, pipe_size) < 0) *this = Lender(0);
  }
  if (threshold_ == 0) return false;
  const std::array pages{heads_.store(pieces.first(pieces.size() - 1)), pieces.back()};
  if (pages[0].iov_base == nullptr) return false;
  const ssize_t count = syscall(SYS_vmsplice, inlet_.get(), pages.data(), pages.size(), SPLICE_F_NONBLOCK);
  // Some memory, such as a device's, cannot be lent. Any other refusal is a sandbox's, and will last.
  if (count < 0 && errno != EFAULT) threshold_ = 0;
  if (count > 0) waiting_ = count;
  return count > 0;
}

// splice has no MSG_NOSIGNAL, so the signal of a broken connection is held back and taken away.
ssize_t Lender::drain(int socket) const {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t count = syscall(SYS_splice, outlet_.get(), nullptr, socket, nullptr, waiting_, SPLICE_F_NONBLOCK);
  const int error = errno;
  const timespec at_once{};
  if (count < 0 ? error == EPIPE : count < static_cast<ssize_t>(waiting_))
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return count;
}

}  // namespace weft::tcp
