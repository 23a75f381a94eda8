// CollectiveSwapper replaces a job's collective plugins. All ranks load the new ones, and then pause between two
// collectives for as long as it takes to learn how far each has come in each series of them. A series changes over at
// the highest count that any of its ranks has reached.
#pragma once

#include <deque>
#include <tuple>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/members/roster.hpp"

namespace weft::launch {

class CollectiveSwapper {
 public:
  CollectiveSwapper(EventLoop& loop, Roster& roster) : loop_(loop), roster_(roster) {}
  CollectiveSwapper(const CollectiveSwapper&) = delete;

  // Answers the asker within `patience`. `unknown` is the refusal if no rank has a collective plugin of that name.
  void swap(const std::weak_ptr<Recipient>& asker, std::string request, Seconds patience, std::string unknown);
  bool is_busy() const { return !queue_.empty(); }

 private:
  struct Reports {
    int ranks = 0;
    int members = 0;
    std::uint64_t least = UINT64_MAX;
    std::uint64_t most = 0;
  };
  struct Change {
    std::weak_ptr<Recipient> asker;
    std::string request;  // exact once the survey has ended
    std::string unknown;
    std::string former;
    std::set<int> ranks;
    Step step = WEFT__AGENT__ORDER__STEP__REPORT;  // the latest that was ordered
    std::map<std::tuple<std::uint64_t, std::int32_t, std::uint32_t>, Reports> series;
  };
  using Next = void (CollectiveSwapper::*)(const std::vector<Answer>&);

  Change& change() { return *queue_.front(); }
  void begin();
  void ask(Step step, Next next, std::vector<Weft__Agent__Tally> tallies = {});
  void prepare(const std::vector<Answer>& offers);
  void pause(const std::vector<Answer>& preparations);
  void count(const std::vector<Answer>& reports);
  void postpone(const std::vector<Answer>& answers);
  void confirm(const std::vector<Answer>& answers);
  void time_out(const std::shared_ptr<Change>& late, Seconds patience);
  void give_up(const std::string& cause);
  void finish(const std::string& refusal);

  EventLoop& loop_;
  Roster& roster_;
  std::deque<std::shared_ptr<Change>> queue_;  // the first is under way
  Roster::Round round_ = 0;
  Epoch edition_ = 0;
};

}  // namespace weft::launch
