#include "tools/mpiexec/output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {
namespace {

struct Channel {
  ipc::Descriptor reading;  // nonblocking
  ipc::Descriptor writing;
};

Channel open_pipe() {
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "create a pipe for a rank's output");
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {ipc::Descriptor(ends[0]), ipc::Descriptor(ends[1])};
}

// Falls back on a pipe where the system has no terminal to spare.
Channel open_terminal_like(int terminal) {
  Channel channel{ipc::Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC))};
  if (!channel.reading || unlockpt(channel.reading.get()) != 0) return open_pipe();
  channel.writing.reset(ioctl(channel.reading.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes{};
  if (!channel.writing || tcgetattr(channel.writing.get(), &modes) != 0) return open_pipe();
  modes.c_oflag &= ~OPOST;  // the real terminal adds the carriage returns
  tcsetattr(channel.writing.get(), TCSANOW, &modes);
  if (winsize size{}; ioctl(terminal, TIOCGWINSZ, &size) == 0) ioctl(channel.writing.get(), TIOCSWINSZ, &size);
  return channel;
}

}  // namespace

ipc::Descriptor Output::open_stream(std::string label) {
  Channel channel = destination_.is_terminal() ? open_terminal_like(destination_.descriptor()) : open_pipe();
  const int source = merger_.add_source(std::move(label));
  streams_.emplace(source, std::move(channel.reading));
  watch(source);
  return std::move(channel.writing);
}

void Output::print(std::string_view text) {
  const int source = merger_.add_source("");
  merger_.add_text(source, text, Clock::now());
  merger_.close(source);
  forward();
}

// A process outside the job may have been handed a stream, so its end of file cannot be waited for.
void Output::finish() {
  finishing_ = true;
  forward();
}

void Output::watch(int source) {
  loop_.watch(streams_.at(source).get(), [this, source] {
    read(source);
    forward();
  });
}

bool Output::read(int source) {
  if (merger_.full(source)) return false;
  const int stream = streams_.at(source).get();
  std::array<char, LineMerger::held_limit> text;
  const ssize_t length = ::read(stream, text.data(), text.size());
  if (length > 0) {
    merger_.add_text(source, std::string_view(text.data(), length), Clock::now());
    if (!merger_.full(source)) return true;
    loop_.forget(stream);
    paused_.push_back(source);
  } else if (length == 0 || errno != EAGAIN || finishing_) {
    loop_.forget(stream);
    streams_.erase(source);
    merger_.close(source);
  }
  return false;
}

void Output::forward() {
  while (destination_.flush()) {
    if (std::exchange(stalled_, false)) {
      loop_.forget(destination_.descriptor());
      merger_.excuse_delay(Clock::now());
    }
    for (auto stream = streams_.begin(); finishing_ && stream != streams_.end();) {
      for (const int source = (stream++)->first; read(source);) continue;
    }
    const std::optional<Clock::time_point> next = merger_.release(Clock::now(), destination_.queue());
    std::erase_if(paused_, [this](int source) {
      if (!merger_.full(source)) watch(source);
      return !merger_.full(source);
    });
    if (destination_.idle()) {
      if (next) forward_at(*next);
      return;
    }
  }
  stalled_ = true;
  loop_.watch(destination_.descriptor(), [this] { forward(); }, EPOLLOUT);
}

void Output::forward_at(Clock::time_point time) {
  if (time >= next_forward_) return;
  next_forward_ = time;
  loop_.after(time - Clock::now(), [this, time] {
    if (time != next_forward_) return;
    next_forward_ = Clock::time_point::max();
    forward();
  });
}

}  // namespace weft::launch
