// Destination is where an agent's merged output goes. Writing to it never waits for a reader, so a stalled one cannot
// keep the agent from ending the job.
#pragma once

#include <sys/ioctl.h>

#include <optional>
#include <string>

#include "tools/mpiexec/event_loop.hpp"

namespace weft::launch {

class Tree;

// Its size, if the text ends up on one.
using Terminal = std::optional<winsize>;

class Destination {
 public:
  virtual ~Destination() = default;

  std::string& queue() { return queue_; }
  bool idle() const { return queue_.empty(); }
  // Writes what the reader has room for, and tells whether that was all. If not, `has_room` is called later.
  bool flush();

  std::function<void()> has_room;
  Terminal terminal;
  int error = 0;  // the errno of the write that failed. From then on, text is dropped

 private:
  // Gives how much it took: nothing if there is no room.
  virtual std::size_t write(std::string_view text) = 0;

  std::string queue_;
  std::size_t written_ = 0;
};

// mpiexec's own stdout or stderr.
class OwnStream final : public Destination {
 public:
  OwnStream(EventLoop& loop, int descriptor);

 private:
  std::size_t write(std::string_view text) override;

  EventLoop& loop_;
  int descriptor_;
  bool has_reader_;
  ipc::Descriptor reopened_;
};

// The same stream of the parent agent.
class Uplink final : public Destination {
 public:
  Uplink(Tree& tree, int stream, Terminal end);

  void take_credit();

 private:
  std::size_t write(std::string_view text) override;

  Tree& tree_;
  int stream_;
  int credits_;
};

bool same_file(int first, int second);

}  // namespace weft::launch
