// Output carries what this host's ranks and the agents below it write to one stream. A slow reader holds them back.
#pragma once

#include <unordered_map>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/streams/destination.hpp"
#include "tools/mpiexec/streams/line_merger.hpp"

namespace weft::launch {

class Output {
 public:
  // `passed_on` is called once for each text that a child has given, when there is room for another.
  Output(EventLoop& loop, Destination& destination, std::function<void(int child)> passed_on);
  Output(const Output&) = delete;

  // The end that a rank writes to. It is a terminal if the destination is one, so that programs behave as they would
  // without mpiexec.
  ipc::Descriptor open_stream(std::string label);
  // Lines of mpiexec's own.
  void print(std::string_view text);
  // A child's merged output is one more source, so lines stay whole on every level of the tree.
  void relay(int child, std::string_view text);
  void end_relay(int child);
  // The ranks have ended: what the streams hold now is all there is.
  void finish();

  bool drained() const { return streams_.empty() && merger_.empty() && destination_.idle(); }
  const Terminal& terminal() const { return destination_.terminal; }
  int error() const { return destination_.error; }

 private:
  void watch(int source);
  // Tells whether the stream may have more to give right now.
  bool read(int source);
  void forward();
  void forward_at(Clock::time_point time);

  EventLoop& loop_;
  Destination& destination_;
  std::function<void(int)> passed_on_;
  LineMerger merger_;
  std::unordered_map<int, ipc::Descriptor> streams_;  // those still open, by the merger's source
  std::vector<int> paused_;
  std::unordered_map<int, int> relays_;  // each child's source
  std::vector<int> creditors_;           // a child for each text that it has given
  Clock::time_point next_forward_ = Clock::time_point::max();
  bool stalled_ = false;
  bool finishing_ = false;
};

}  // namespace weft::launch
