// Vigil notices the death of a large member early. Linux closes a process's sockets only after it has freed its memory,
// which takes a tenth of a second for each gibibyte.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/processes/rank.hpp"

namespace weft::launch {

class Vigil {
 public:
  // `died` may be called again for one member, until its rank is lost or no longer uses MPI.
  Vigil(EventLoop& loop, std::span<RankState> ranks, std::function<void(RankState&)> died);
  Vigil(const Vigil&) = delete;

 private:
  void look();

  EventLoop& loop_;
  std::span<RankState> ranks_;
  std::function<void(RankState&)> died_;
  std::vector<bool> large_;
  std::size_t looks_ = 0;
};

}  // namespace weft::launch
