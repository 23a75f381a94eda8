// These carry mpiexec's stdin to a rank 0 on another host, a piece at a time, so a rank that reads slowly holds it
// back.
#pragma once

#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

// On the root.
class InputSender {
 public:
  InputSender(EventLoop& loop, Tree& tree, int host);
  InputSender(const InputSender&) = delete;

  // The one that reads stdin. It stays in the process group that the agent is in now.
  pid_t process() const { return process_; }

 private:
  void watch();
  void send_piece();

  EventLoop& loop_;
  Tree& tree_;
  int host_;
  ipc::Descriptor pipe_;
  pid_t process_;
};

class InputReceiver {
 public:
  // Typed input comes through a terminal, since the C library shows a prompt only before it reads from one.
  InputReceiver(EventLoop& loop, Tree& tree, bool typed);
  InputReceiver(const InputReceiver&) = delete;

  ipc::Descriptor take_ranks_end() { return std::move(ranks_end_); }

 private:
  void take(std::string_view piece);
  void write_piece();

  EventLoop& loop_;
  Tree& tree_;
  ipc::Descriptor pipe_;
  ipc::Descriptor ranks_end_;
  std::string piece_;
  bool within_line_ = false;
  bool ended_ = false;
};

}  // namespace weft::launch
