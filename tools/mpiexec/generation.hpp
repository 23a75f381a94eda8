// Generation is the MPI job that the ranks' nth members form: a script may run one MPI program after another.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "ipc/descriptor.hpp"
#include "schemas/agent.pb-c.h"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/node_layout.hpp"

namespace weft::launch {

template <class T>
T draw_random() {
  T value{};
  require(getentropy(&value, sizeof value) == 0, "draw a random number");
  return value;
}

class Generation {
 public:
  using Secret = std::array<std::uint8_t, 32>;

  // The first member's settings are the job's.
  Generation(int size, const Weft__Agent__Join& first);

  std::uint64_t id() const { return id_; }
  Secret& secret() { return secret_; }
  const NodeLayout& nodes() const { return nodes_; }

  // Throws a Failure if they are not the job's.
  void check_settings(const Weft__Agent__Join& join) const;
  // The shared memory of that rank's node. It is kept until all of the node's ranks are counted in.
  int segment_of(int rank);
  void count_in(int rank);
  bool complete() const { return joined_ == nodes_.size; }

 private:
  struct Segment {
    ipc::Descriptor file;
    int joined = 0;
  };

  std::uint64_t id_ = draw_random<std::uint64_t>();
  Secret secret_ = draw_random<Secret>();
  int first_rank_;
  NodeLayout nodes_;
  std::string transport_;
  std::map<int, Segment> segments_;  // by node
  int joined_ = 0;
};

}  // namespace weft::launch
