#include "plugins/io/posix/ledger_server.hpp"

#include "plugins/io/posix/failure.hpp"

namespace weft::posix {

LedgerServer::LedgerServer(weft_team& team, Ledger& ledger)
    : weft_task{.advance = [](weft_task* task) { return static_cast<LedgerServer*>(task)->serve(); },
                .release = [](weft_task* task) { static_cast<LedgerServer*>(task)->released_ = true; }},
      team_(team),
      ledger_(ledger) {
  waiting_.reserve(team.size);
  check(teams->start(&team, this, nullptr));
}

LedgerServer::~LedgerServer() {
  {
    const TeamLock lock(team_);
    stopping_ = true;
    if (receive_ != nullptr) teams->cancel(&team_, receive_);
  }
  auto released = [this] { return released_; };
  teams->wait(&team_, holds<decltype(released)>, &released);
}

int LedgerServer::serve() {
  for (int verdict = WEFT_TASK_IDLE;; verdict = WEFT_TASK_MOVED) {
    const weft_buffer into = plain(&petition_, sizeof petition_);
    if (receive_ == nullptr && stopping_) return WEFT_TASK_DONE;
    // If memory has run out, the next poll tries again.
    if (receive_ == nullptr && teams->begin_receive(&team_, &into, MPI_ANY_SOURCE, petition_tag, &receive_) != 0) {
      return verdict;
    }
    weft_arrival arrival{};
    if (teams->reap(&team_, &receive_, &arrival) == 0) return verdict;
    if (arrival.size > 0) hear(arrival.source);
  }
}

void LedgerServer::hear(int rank) {
  if (petition_.kind == Petition::advance) {
    return reply(rank, petition_.reply_tag, ledger_.pointer().fetch_add(petition_.distance));
  }
  if (petition_.kind == Petition::enter) {
    ledger_.queue(rank, petition_.stretch, petition_.writes != 0);
    ledger_.set_waiter(rank, Ledger::Waiter::server);
    waiting_.push_back({rank, petition_.reply_tag});
  }
  if (petition_.kind == Petition::leave) ledger_.leave(rank);
  ledger_.wake_waiters();
  admit_waiting();
}

void LedgerServer::admit_waiting() {
  std::erase_if(waiting_, [this](const Waiting& waiting) {
    if (!ledger_.admits(waiting.rank)) return false;
    ledger_.set_waiter(waiting.rank, Ledger::Waiter::nobody);
    reply(waiting.rank, waiting.reply_tag, 0);
    return true;
  });
}

void LedgerServer::reply(int rank, int tag, Bytes answer) {
  if (teams->post(&team_, &answer, sizeof answer, rank, tag) != MPI_SUCCESS) host->warn(host, teams->failure_text());
}

}  // namespace weft::posix
