#include "tools/mpiexec/streams/channel.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

Channel open_pipe(AgentEnd end) {
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "create a pipe");
  fcntl(ends[end == AgentEnd::writing], F_SETFL, O_NONBLOCK);
  return {ipc::Descriptor(ends[0]), ipc::Descriptor(ends[1])};
}

Channel open_terminal(const winsize& size, AgentEnd end) {
  Channel channel{ipc::Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC))};
  if (!channel.reading || unlockpt(channel.reading.get()) != 0) return open_pipe(end);
  channel.writing.reset(ioctl(channel.reading.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes{};
  if (!channel.writing || tcgetattr(channel.writing.get(), &modes) != 0) return open_pipe(end);
  // The real terminal adds the carriage returns, echoes, and edits.
  modes.c_oflag &= ~OPOST;
  if (end == AgentEnd::writing) modes.c_lflag = ICANON;
  tcsetattr(channel.writing.get(), TCSANOW, &modes);
  ioctl(channel.writing.get(), TIOCSWINSZ, &size);
  if (end == AgentEnd::writing) std::swap(channel.reading, channel.writing);
  return channel;
}

ipc::Descriptor open_nothing() {
  ipc::Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  require(bool(nothing), "open /dev/null");
  return nothing;
}

}  // namespace weft::launch
