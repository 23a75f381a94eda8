#include "tools/mpiexec/streams/console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/streams/channel.hpp"

namespace weft::launch {

Console::Console(EventLoop& loop, Tree& tree, Label label, const std::vector<Terminal>& roots_streams) : label_(label) {
  if (tree.is_root()) {
    add(loop, tree, own_streams_.emplace_back(loop, STDOUT_FILENO));
    if (!same_file(STDOUT_FILENO, STDERR_FILENO)) add(loop, tree, own_streams_.emplace_back(loop, STDERR_FILENO));
  } else {
    for (const Terminal& end : roots_streams) add(loop, tree, uplinks_.emplace_back(tree, outputs_.size(), end));
  }
  tree.on<Weft__Tree__Text>(weft__tree__text__descriptor, [this](const auto& text, int child) {
    ++relayed_;
    outputs_.at(text.stream).relay(child, ipc::view_of(text.text));
  });
  tree.on<Weft__Tree__Credit>(weft__tree__credit__descriptor,
                              [this](const auto& credit, int) { uplinks_.at(credit.stream).take_credit(); });
}

void Console::add(EventLoop& loop, Tree& tree, Destination& destination) {
  outputs_.emplace_back(loop, destination, [&tree, stream = outputs_.size()](int child) {
    Weft__Tree__Credit credit = WEFT__TREE__CREDIT__INIT;
    credit.stream = stream;
    tree.send(child, credit.base);
  });
}

std::vector<Terminal> Console::streams() const {
  std::vector<Terminal> ends(outputs_.size());
  std::ranges::transform(outputs_, ends.begin(), &Output::terminal);
  return ends;
}

StandardStreams Console::connect(int rank) {
  StandardStreams streams;
  if (rank != 0) streams.input = open_nothing();
  streams.output = outputs_.front().open_stream(label(rank, "stdout"));
  // One stream for both keeps the order in which the rank wrote to them.
  streams.errors = streams_per_rank() == 2 ? outputs_.back().open_stream(label(rank, "stderr"))
                                           : ipc::Descriptor(fcntl(streams.output.get(), F_DUPFD_CLOEXEC, 0));
  require(bool(streams.errors), "connect a rank's stderr");
  return streams;
}

void Console::child_left(int child) {
  for (Output& output : outputs_) output.end_relay(child);
}

void Console::finish() {
  for (Output& output : outputs_) output.finish();
}

bool Console::drained() const { return std::ranges::all_of(outputs_, &Output::drained); }

int Console::error() const {
  return outputs_.front().error() != 0 ? outputs_.front().error() : outputs_.back().error();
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
