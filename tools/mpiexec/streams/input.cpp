#include "tools/mpiexec/streams/input.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/streams/channel.hpp"

namespace weft::launch {
namespace {

constexpr std::size_t largest_piece = 64 << 10;
constexpr int background_milliseconds = 200;

// The agent cannot do this: a file cannot be watched, and only the foreground process group may read a terminal.
// Rank 0 may never want input, so a job in the background is not stopped for it: the read fails, and is tried again.
[[noreturn]] void copy_stdin(int pipe, pid_t agent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != agent) _exit(0);
  prctl(PR_SET_NAME, "weft-stdin");
  dup2(pipe, STDOUT_FILENO);
  closefrom(STDERR_FILENO);
  std::signal(SIGTTIN, SIG_IGN);
  // After Ctrl-Z, a read that went on would take the shell's next command.
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  for (std::array<char, largest_piece> piece;;) {
    const ssize_t length = read(STDIN_FILENO, piece.data(), piece.size());
    if (length < 0 && (errno == EAGAIN || (errno == EIO && isatty(STDIN_FILENO)))) {
      pollfd readable{.fd = errno == EAGAIN ? STDIN_FILENO : -1, .events = POLLIN};
      poll(&readable, 1, background_milliseconds);
      continue;
    }
    if (length <= 0) _exit(0);
    for (ssize_t done = 0, written = 0; done < length; done += written) {
      written = write(STDOUT_FILENO, piece.data() + done, length - done);
      if (written < 0) _exit(0);
    }
  }
}

}  // namespace

InputSender::InputSender(EventLoop& loop, Tree& tree, int host) : loop_(loop), tree_(tree), host_(host) {
  Channel channel = open_pipe();
  const pid_t agent = getpid();
  process_ = fork();
  require(process_ >= 0, "start the reader of stdin");
  if (process_ == 0) copy_stdin(channel.writing.get(), agent);
  pipe_ = std::move(channel.reading);
  tree.on<Weft__Tree__InputTaken>(weft__tree__input_taken__descriptor, [this](const auto&, int) { watch(); });
  watch();
}

void InputSender::watch() {
  loop_.watch(pipe_.get(), [this] { send_piece(); });
}

void InputSender::send_piece() {
  std::array<char, largest_piece> piece;
  const ssize_t length = read(pipe_.get(), piece.data(), piece.size());
  if (length < 0) return;
  loop_.forget(pipe_.get());
  Weft__Tree__Input input = WEFT__TREE__INPUT__INIT;
  input.text = ipc::bytes_field(std::string_view(piece.data(), length));
  tree_.send(host_, input.base);
}

InputReceiver::InputReceiver(EventLoop& loop, Tree& tree, bool typed) : loop_(loop), tree_(tree) {
  Channel channel = typed ? open_terminal({}, AgentEnd::writing) : open_pipe(AgentEnd::writing);
  pipe_ = std::move(channel.writing);
  ranks_end_ = std::move(channel.reading);
  tree.on<Weft__Tree__Input>(weft__tree__input__descriptor,
                             [this](const auto& input, int) { take(ipc::view_of(input.text)); });
}

void InputReceiver::take(std::string_view piece) {
  ended_ = piece.empty();
  if (ended_ && !isatty(pipe_.get())) return pipe_.reset();
  // To close a terminal is to hang up. Its end of file is a character, which in the middle of a line only ends that.
  piece_ = ended_ ? std::string(within_line_ ? 2 : 1, CEOF) : std::string(piece);
  within_line_ = !piece.ends_with('\n');
  loop_.watch(pipe_.get(), [this] { write_piece(); }, EPOLLOUT);
}

// Once the rank has closed its end, nothing more is asked for.
void InputReceiver::write_piece() {
  const ssize_t length = write(pipe_.get(), piece_.data(), piece_.size());
  if (length < 0) return errno == EAGAIN ? void() : loop_.forget(pipe_.get());
  if (!piece_.erase(0, length).empty()) return;
  loop_.forget(pipe_.get());
  const Weft__Tree__InputTaken taken = WEFT__TREE__INPUT_TAKEN__INIT;
  if (!ended_) tree_.send(Tree::root, taken.base);
}

}  // namespace weft::launch
