// Output carries what the ranks write to one of mpiexec's own streams. A slow reader holds the ranks back.
#pragma once

#include <unordered_map>

#include "tools/mpiexec/destination.hpp"
#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/line_merger.hpp"

namespace weft::launch {

class Output {
 public:
  Output(EventLoop& loop, int descriptor) : loop_(loop), destination_(descriptor) {}
  Output(const Output&) = delete;

  // The end that a rank writes to. It is a terminal if the destination is one, so that programs behave as they would
  // without mpiexec.
  ipc::Descriptor open_stream(std::string label);
  // Lines of mpiexec's own.
  void print(std::string_view text);
  // The ranks have ended: what the streams hold now is all there is.
  void finish();

  bool drained() const { return streams_.empty() && merger_.empty() && destination_.idle(); }
  int error() const { return destination_.error(); }

 private:
  void watch(int source);
  // Tells whether the stream may have more to give right now.
  bool read(int source);
  void forward();
  void forward_at(Clock::time_point time);

  EventLoop& loop_;
  Destination destination_;
  LineMerger merger_;
  std::unordered_map<int, ipc::Descriptor> streams_;  // those still open, by the merger's source
  std::vector<int> paused_;
  Clock::time_point next_forward_ = Clock::time_point::max();
  bool stalled_ = false;
  bool finishing_ = false;
};

}  // namespace weft::launch
