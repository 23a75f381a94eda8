// Simulator runs the plans of all ranks in one process. Each byte is a symbol, and no send ends before its receive.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernel/schedule/plan.hpp"

namespace weft::simulator {

using Symbol = std::uint64_t;  // 0 is a byte that was never written
using Symbols = std::vector<Symbol>;

// A sum if exact and commutative, a composition of affine maps if only exact, and else a hash of the whole tree.
Symbol combine(std::uint32_t flags, Symbol left, Symbol right);

struct Process {
  Question question{};
  int group_start = 0;  // where its group and the remote group begin among all processes
  int remote_start = 0;
  Ref<const Plan> plan;  // null if it takes no part
  Symbols input;
  Symbols output;
};

// Gives what went wrong, or nothing. The process `absent`, if any, never starts; `finished` counts those that end.
std::string run(std::vector<Process>& processes, int absent = -1, int* finished = nullptr);

}  // namespace weft::simulator
