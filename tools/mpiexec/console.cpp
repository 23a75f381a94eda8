#include "tools/mpiexec/console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

Console::Console(EventLoop& loop, Label label) : label_(label), output_(loop, STDOUT_FILENO) {
  if (!same_file(STDOUT_FILENO, STDERR_FILENO)) errors_.emplace(loop, STDERR_FILENO);
}

StandardStreams Console::connect(int rank) {
  StandardStreams streams;
  if (rank != 0) {
    streams.input.reset(open("/dev/null", O_RDONLY | O_CLOEXEC));
    require(bool(streams.input), "open /dev/null");
  }
  streams.output = output_.open_stream(label(rank, "stdout"));
  // One stream for both keeps the order in which the rank wrote to them.
  streams.errors = streams_per_rank() == 2 ? errors().open_stream(label(rank, "stderr"))
                                           : ipc::Descriptor(fcntl(streams.output.get(), F_DUPFD_CLOEXEC, 0));
  require(bool(streams.errors), "connect a rank's stderr");
  return streams;
}

void Console::finish() {
  output_.finish();
  errors().finish();
}

std::string Console::label(int rank, std::string_view stream) const {
  switch (label_) {
    case Label::hydra: return fmt::format("[{}] ", rank);
    case Label::open_mpi: return fmt::format("[1,{}]<{}>:", rank, stream);
    case Label::none: break;
  }
  return "";
}

}  // namespace weft::launch
