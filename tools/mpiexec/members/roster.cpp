#include "tools/mpiexec/members/roster.hpp"

#include "tools/mpiexec/processes/rank.hpp"

namespace weft::launch {

const Member& Roster::operator[](int rank) const {
  static const Member unborn;
  const auto member = members_.find(rank);
  return member != members_.end() ? member->second : unborn;
}

std::string Roster::name(int rank) const { return rank_name(rank, reach_.host_of(rank), (*this)[rank].pid); }

void Roster::enrol(int rank) {
  members_[rank].enrolled = true;
  enrolled_.insert(rank);
}

void Roster::note_use(int rank, bool in_use) {
  members_[rank].phase = in_use ? Member::Phase::running : Member::Phase::finalized;
  if (!in_use && !members_[rank].enrolled) excuse(rank);
}

std::set<int> Roster::listening() const {
  std::set<int> ranks = enrolled_;
  for (const auto& [rank, member] : members_) {
    if (member.phase == Member::Phase::running) ranks.insert(rank);
  }
  return ranks;
}

void Roster::hear(int rank, const Weft__Agent__Outcome& outcome, bool was_stopped) {
  if (outcome.testimony == nullptr) {
    members_[rank].outcome =
        ipc::unpack({ipc::enclose(weft__agent__request__descriptor, outcome.base)}, weft__agent__request__unpack);
  }
  const auto wait = waits_.find(outcome.serial);
  if (wait == waits_.end() || !wait->second.awaited.contains(rank)) return;
  wait->second.answers.push_back(
      {rank, outcome.failure, {outcome.choices, outcome.choices + outcome.n_choices}, was_stopped});
  Answer& answer = wait->second.answers.back();
  answer.of_collectives = outcome.of_collectives != 0;
  for (std::size_t index = 0; index < outcome.n_tallies; ++index) answer.tallies.push_back(*outcome.tallies[index]);
  tick_off(outcome.serial, rank);
}

void Roster::remove(int rank) {
  members_[rank].phase = Member::Phase::ended;
  members_[rank].enrolled = false;
  enrolled_.erase(rank);
  excuse(rank);
}

void Roster::excuse(int rank) {
  // The end of one round may begin and end others.
  for (auto wait = waits_.begin(); wait != waits_.end();) {
    const Round round = wait->first;
    tick_off(round, rank);
    wait = waits_.upper_bound(round);
  }
}

Roster::Round Roster::ask(const std::set<int>& ranks, Order order, Done done) {
  waits_.emplace(++latest_, Wait{std::move(order), std::move(done)});
  await(latest_, {ranks.begin(), ranks.end()});
  return latest_;
}

void Roster::await(Round round, std::vector<int> ranks) {
  Wait& wait = waits_.at(round);
  wait.awaited.insert(ranks.begin(), ranks.end());
  Weft__Agent__Order order = WEFT__AGENT__ORDER__INIT;
  order.serial = round;
  order.step = wait.order.step;
  order.epoch = wait.order.epoch;
  order.watch_seconds = wait.order.watch_seconds;
  order.request = ipc::text_field(wait.order.request);
  std::vector<Weft__Agent__Tally*> tallies = ipc::pointers_to(wait.order.tallies);
  order.tallies = tallies.data();
  order.n_tallies = tallies.size();
  reach_.deliver(order, std::move(ranks));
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
