#include "tools/mpiexec/roster.hpp"

#include "tools/mpiexec/rank.hpp"

namespace weft::launch {

std::string Roster::name(int rank) const { return rank_name(rank, members_[rank].pid); }

void Roster::enrol(int rank, Line& line) {
  members_[rank].line = &line;
  enrolled_.insert(rank);
}

void Roster::hear(int rank, ipc::Unpacked<Weft__Agent__Request> outcome) {
  const Weft__Agent__Outcome& heard = *outcome->outcome;
  members_[rank].outcome = std::move(outcome);
  const auto wait = waits_.find(heard.serial);
  if (wait == waits_.end() || !wait->second.awaited.contains(rank)) return;
  wait->second.answers.push_back({rank, heard.failure, {heard.choices, heard.choices + heard.n_choices}});
  tick_off(heard.serial, rank);
}

void Roster::remove(int rank) {
  members_[rank].phase = Member::Phase::ended;
  members_[rank].line = nullptr;
  enrolled_.erase(rank);
  // The end of one round may begin and end others.
  for (auto wait = waits_.begin(); wait != waits_.end();) {
    const Round round = wait->first;
    tick_off(round, rank);
    wait = waits_.upper_bound(round);
  }
}

Roster::Round Roster::ask(const std::set<int>& ranks, Order order, Done done) {
  waits_.emplace(++latest_, Wait{std::move(order), std::move(done)});
  for (const int rank : ranks) include(latest_, rank);
  return latest_;
}

void Roster::include(Round round, int rank) {
  Wait& wait = waits_.at(round);
  wait.awaited.insert(rank);
  Weft__Agent__Order order = WEFT__AGENT__ORDER__INIT;
  order.serial = round;
  order.step = wait.order.step;
  order.epoch = wait.order.epoch;
  order.request = ipc::text_field(wait.order.request);
  members_[rank].line->send(order.base);
}

std::set<int> Roster::give_up(Round round) {
  auto wait = waits_.extract(round);
  return wait ? std::move(wait.mapped().awaited) : std::set<int>{};
}

void Roster::tick_off(Round round, int rank) {
  std::set<int>& awaited = waits_.at(round).awaited;
  if (awaited.erase(rank) == 0 || !awaited.empty()) return;
  Wait wait = std::move(waits_.extract(round).mapped());
  wait.done(std::move(wait.answers));
}

}  // namespace weft::launch
