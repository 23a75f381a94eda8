// Roster knows the members of one MPI job on all its hosts, gives them orders and collects their answers.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "tools/mpiexec/members/address_book.hpp"

namespace weft::launch {

using Step = Weft__Agent__Order__Step;

struct Member {
  enum class Phase : std::uint8_t { starting, running, finalized, ended };

  Phase phase = Phase::starting;
  pid_t pid = 0;
  bool enrolled = false;                        // from its enrolment to its end: while it has a transport
  ipc::Unpacked<Weft__Agent__Request> outcome;  // its latest
};

struct Order {
  Step step;
  Epoch epoch = 0;
  std::string request;
  std::vector<Weft__Agent__Tally> tallies;
  int watch_seconds = 0;
};

struct Answer {
  int rank;
  std::string failure;  // empty on success
  std::vector<std::string> choices;
  bool was_stopped = false;  // when the order reached it
  bool of_collectives = false;
  std::vector<Weft__Agent__Tally> tallies;
};

class Roster {
 public:
  // Names one order and the wait for its answers.
  using Round = std::uint32_t;
  using Done = std::function<void(std::vector<Answer>)>;

  struct Reach {
    std::function<void(Weft__Agent__Order&, std::vector<int> ranks)> deliver;
    std::function<std::string(int rank)> host_of;
  };

  Roster(int size, Reach reach) : size_(size), reach_(std::move(reach)) {}

  int size() const { return size_; }
  Member& operator[](int rank) { return members_[rank]; }
  const Member& operator[](int rank) const;
  const std::set<int>& enrolled() const { return enrolled_; }
  // Those that answer orders: the enrolled, and all others while they use MPI.
  std::set<int> listening() const;
  // "rank 3 (node02, pid 4711)"
  std::string name(int rank) const;

  void enrol(int rank);
  void note_use(int rank, bool in_use);
  void hear(int rank, const Weft__Agent__Outcome& outcome, bool was_stopped = false);
  void remove(int rank);

  // `done` is called later, once each of the ranks, which must be at least one, has answered or stopped listening.
  Round ask(const std::set<int>& ranks, Order order, Done done);
  void include(Round round, int rank) { await(round, {rank}); }
  // Stops waiting, and gives the ranks that have not answered.
  std::set<int> give_up(Round round);

 private:
  struct Wait {
    Order order;
    Done done;
    std::set<int> awaited;
    std::vector<Answer> answers;
  };

  void await(Round round, std::vector<int> ranks);
  void excuse(int rank);
  void tick_off(Round round, int rank);

  int size_;
  Reach reach_;
  std::unordered_map<int, Member> members_;  // those that have been heard of
  std::set<int> enrolled_;
  std::map<Round, Wait> waits_;
  Round latest_ = 0;
};

}  // namespace weft::launch
