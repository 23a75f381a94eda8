// Generation is the MPI job that the ranks' nth members form: a script may run one MPI program after another.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/node_layout.hpp"
#include "tools/mpiexec/swapper.hpp"

namespace weft::launch {

template <class T>
T draw_random() {
  T value{};
  require(getentropy(&value, sizeof value) == 0, "draw a random number");
  return value;
}

class Generation {
 public:
  // The first member's settings are the job's.
  Generation(EventLoop& loop, int size, const Weft__Agent__Join& first, Swapper::Events events);

  const NodeLayout& nodes() const { return nodes_; }
  Roster& roster() { return roster_; }
  const Roster& roster() const { return roster_; }
  const std::string& transport() const { return swapper_.transport(); }
  // Whether every rank has come and gone.
  bool is_over() const { return ended_ == nodes_.size; }

  // Completes the welcome and sends it. Throws a Failure if the rank's settings are not the job's.
  void admit(Line& line, const Weft__Agent__Join& join, Weft__Agent__Welcome& welcome);
  // Takes what a member says about its links. Tells whether that was in order.
  bool handle(int rank, Line& line, ipc::Unpacked<Weft__Agent__Request> request);
  void remove(int rank);
  void swap(const std::shared_ptr<Line>& asker, const Weft__Agent__AskSwap& request);

 private:
  using Secret = std::array<std::uint8_t, 32>;
  struct Segment {
    ipc::Descriptor file;
    int joined = 0;
  };

  void check_settings(const Weft__Agent__Join& join) const;

  std::uint64_t id_ = draw_random<std::uint64_t>();
  Secret secret_ = draw_random<Secret>();
  int first_rank_;
  NodeLayout nodes_;
  std::string transport_setting_;
  std::map<int, Segment> segments_;  // of the nodes that some rank has yet to join
  Roster roster_;
  AddressBook addresses_{roster_};
  Swapper swapper_;
  int ended_ = 0;
};

}  // namespace weft::launch
