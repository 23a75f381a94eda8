// Roster knows the members of one MPI job, gives them orders and collects their answers.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "tools/mpiexec/line.hpp"

namespace weft::launch {

using Epoch = std::uint32_t;
using Step = Weft__Agent__Order__Step;

struct Member {
  enum class Phase : std::uint8_t { starting, running, finalized, ended };

  Phase phase = Phase::starting;
  pid_t pid = 0;
  Line* line = nullptr;                         // from its enrolment to its end: while it obeys orders
  ipc::Unpacked<Weft__Agent__Request> outcome;  // its latest
};

struct Order {
  Step step;
  Epoch epoch = 0;
  std::string request;
};

struct Answer {
  int rank;
  std::string failure;  // empty on success
  std::vector<std::string> choices;
};

class Roster {
 public:
  // Names one order and the wait for its answers.
  using Round = std::uint32_t;
  using Done = std::function<void(std::vector<Answer>)>;

  explicit Roster(int size) : members_(size) {}

  int size() const { return static_cast<int>(members_.size()); }
  Member& operator[](int rank) { return members_[rank]; }
  const Member& operator[](int rank) const { return members_[rank]; }
  const std::set<int>& enrolled() const { return enrolled_; }
  // "rank 3 (node02, pid 4711)"
  std::string name(int rank) const;

  void enrol(int rank, Line& line);
  // Takes a Request that holds an Outcome.
  void hear(int rank, ipc::Unpacked<Weft__Agent__Request> outcome);
  void remove(int rank);

  // `done` is called later, once each of the ranks, which must be enrolled and at least one, has answered or ended.
  Round ask(const std::set<int>& ranks, Order order, Done done);
  void include(Round round, int rank);
  // Stops waiting, and gives the ranks that have not answered.
  std::set<int> give_up(Round round);

 private:
  struct Wait {
    Order order;
    Done done;
    std::set<int> awaited;
    std::vector<Answer> answers;
  };

  void tick_off(Round round, int rank);

  std::vector<Member> members_;
  std::set<int> enrolled_;
  std::map<Round, Wait> waits_;
  Round latest_ = 0;
};

}  // namespace weft::launch
