#include "tests/unit/plan_simulator.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace weft::simulator {
namespace {

class Simulation {
 public:
  explicit Simulation(std::vector<Process>& processes) : processes_(processes), states_(processes.size()) {
    for (std::size_t index = 0; index < processes.size(); ++index) {
      if (!processes[index].plan) continue;
      states_[index].scratch.resize(processes[index].plan->scratch_bytes());
      states_[index].matched.resize(processes[index].plan->steps().size());
    }
  }

  // Runs a process until it must wait, and tells whether it took a step.
  bool advance(int index) {
    State& state = states_[index];
    const std::size_t first = state.next;
    while (!finished(index) && take_step(index)) ++state.next;
    return state.next != first;
  }

  bool finished(int index) const { return states_[index].next == states_[index].matched.size(); }

 private:
  struct InFlight {
    std::size_t step;
    std::span<Symbol> bytes;
    bool writes;
  };
  struct State {
    Symbols scratch;
    std::vector<bool> matched;
    std::vector<InFlight> in_flight;
    std::size_t next = 0;
  };

  // Also checks that the access leaves alone the transfers in flight.
  std::span<Symbol> access(int index, const weft_place& place, Bytes length, bool writes) {
    Process& process = processes_[index];
    const bool input = place.space == WEFT_INPUT || place.space == WEFT_INPUT_BLOCK;
    Symbols& space = place.space == WEFT_SCRATCH ? states_[index].scratch : input ? process.input : process.output;
    const auto& sizes = input ? process.question.listed.input_sizes : process.question.listed.output_sizes;
    const bool listed = place.space >= WEFT_INPUT_BLOCK;
    const auto bytes =
        std::span(space).subspan(listed ? std::reduce(sizes.begin(), sizes.begin() + place.at) : place.at, length);
    if (input || length == 0) return bytes;
    for (const InFlight& other : states_[index].in_flight) {
      const bool overlaps =
          bytes.data() < other.bytes.data() + other.bytes.size() && other.bytes.data() < bytes.data() + length;
      if (overlaps && (writes || other.writes)) throw std::runtime_error("a step touches a transfer in flight");
    }
    if (!writes && std::ranges::count(bytes, 0) > 0) throw std::runtime_error("a step reads bytes never written");
    return bytes;
  }

  void transfer(int index, const weft_step& step) {
    const Process& process = processes_[index];
    const int size = process.question.fixed.size;
    const int peer = step.peer < size ? process.group_start + step.peer : process.remote_start + step.peer - size;
    const bool receives = step.action == WEFT_RECEIVE;
    const InFlight mine{states_[index].next, access(index, receives ? step.to : step.from, step.length, receives),
                        receives};
    states_[index].in_flight.push_back(mine);

    auto& waiting = channels_[receives ? peer * processes_.size() + index : index * processes_.size() + peer];
    if (waiting.empty() || waiting.front().writes == receives) return waiting.push_back(mine);
    const InFlight theirs = waiting.front();
    waiting.erase(waiting.begin());
    if (mine.bytes.size() != theirs.bytes.size()) throw std::runtime_error("a send and its receive differ in length");
    std::ranges::copy((receives ? theirs : mine).bytes, (receives ? mine : theirs).bytes.begin());
    states_[index].matched[mine.step] = true;
    states_[peer].matched[theirs.step] = true;
  }

  bool take_step(int index) {
    State& state = states_[index];
    const weft_step& step = processes_[index].plan->steps()[state.next];
    if (step.action == WEFT_WAIT) {
      if (!state.matched[step.peer]) return false;
      std::erase_if(state.in_flight,
                    [&](const InFlight& transfer) { return std::cmp_equal(transfer.step, step.peer); });
    } else if (step.action == WEFT_COPY) {
      std::ranges::copy(access(index, step.from, step.length, false),
                        access(index, step.to, step.length, true).begin());
    } else if (step.action == WEFT_COMBINE) {
      const std::uint32_t flags = processes_[index].question.fixed.flags;
      std::ranges::transform(access(index, step.from, step.length, false),
                             access(index, step.right, step.length, false),
                             access(index, step.to, step.length, true).begin(),
                             [&](Symbol left, Symbol right) { return combine(flags, left, right); });
    } else {
      transfer(index, step);
    }
    return true;
  }

  std::vector<Process>& processes_;
  std::vector<State> states_;
  // The unmatched sends, or else the unmatched receives, from one process to another.
  std::unordered_map<std::size_t, std::vector<InFlight>> channels_;
};

}  // namespace

Symbol combine(std::uint32_t flags, Symbol left, Symbol right) {
  if ((flags & WEFT_EXACT) == 0) {
    const Symbol mixed = (left ^ left >> 31) * 0x9e3779b97f4a7c15 + right;
    return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 | 1;
  }
  if ((flags & WEFT_COMMUTATIVE) != 0) return left + right;
  const auto factor = static_cast<std::uint32_t>(left * right);
  const auto term = static_cast<std::uint32_t>((left >> 32) * right + (right >> 32));
  return Symbol{term} << 32 | factor;
}

std::string run(std::vector<Process>& processes, int absent, int* finished) try {
  Simulation simulation(processes);
  const int count = static_cast<int>(processes.size());
  for (bool moved = true; moved;) {
    moved = false;
    for (int index = 0; index < count; ++index) moved |= index != absent && simulation.advance(index);
  }
  int ended = 0;
  for (int index = 0; index < count; ++index) ended += index != absent && simulation.finished(index) ? 1 : 0;
  if (finished != nullptr) *finished = ended;
  return ended == count ? "" : "the ranks wait for each other";
} catch (const std::runtime_error& error) {
  return error.what();
}

}  // namespace weft::simulator
