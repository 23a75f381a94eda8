#include "plugins/io/posix/ledger_client.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "plugins/io/posix/failure.hpp"

namespace weft::posix {
namespace {

// More than can be awaited at once, for there cannot be so many requests.
constexpr std::uint32_t reply_tags = 1 << 28;

}  // namespace

weft_ticket LedgerClient::create(Bytes pointer) {
  const Bytes size = Ledger::size_for(team_);
  const Count neighbours = team_.nodes != nullptr ? std::count(team_.nodes, team_.nodes + team_.size, 0) : team_.size;
  // Without a segment, as when descriptors have run out, the server serves this node too.
  if (neighbours > 1) segment_.reset(sharing->create(size, &ticket_));
  if (segment_) {
    ledger_.emplace(team_, sharing->address(segment_.get()));
  } else {
    ticket_ = {};
    ledger_.emplace(team_, std::memset(private_memory_.reserve(size), 0, size));
  }
  if (pointer != 0) ledger_->pointer() = pointer;
  if ((segment_ ? neighbours : 1) < team_.size) server_.emplace(team_, *ledger_);
  return ticket_;
}

void LedgerClient::join(weft_ticket ticket) {
  if (team_.nodes == nullptr || team_.nodes[team_.rank] == 0) ticket_ = ticket;
}

void LedgerClient::take_leave() {
  if (!has_petitioned_) return;
  const int tag = next_reply_tag();
  petition({Petition::advance, tag});
  await_reply(tag);
}

Ledger& LedgerClient::ledger() {
  if (!mapped_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(mapping_mutex_);
    if (!ledger_) {
      segment_.reset(sharing->attach(ticket_));
      if (!segment_) {
        const std::string cause = strerrordesc_np(errno);
        // The segment goes with its maker, who may also have closed a broken file.
        check(teams->check(&team_));
        if (teams->has_died(&team_, 0) != 0) throw Failure{MPIX_ERR_PROC_FAILED, "rank 0 has failed"};
        throw Failure{MPI_ERR_IO, "cannot map the memory that the ranks share for the file: " + cause};
      }
      ledger_.emplace(team_, sharing->address(segment_.get()));
    }
    mapped_.store(true, std::memory_order_release);
  }
  return *ledger_;
}

int LedgerClient::next_reply_tag() { return static_cast<int>(first_reply_tag + replies_++ % reply_tags); }

void LedgerClient::petition(const Petition& petition) {
  has_petitioned_ = true;
  {
    const TeamLock lock(team_);
    check(teams->post(&team_, &petition, sizeof petition, 0, petition_tag));
    teams->knock(&team_, 0);
  }
  teams->poll(&team_);
}

Bytes LedgerClient::await_reply(int tag) {
  Bytes answer = 0;
  const weft_buffer into = plain(&answer, sizeof answer);
  check(teams->receive(&team_, &into, 0, tag, nullptr));
  return answer;
}

LedgerClient::Advance LedgerClient::begin_advance(Bytes distance) {
  if (direct()) return {ledger().pointer().fetch_add(distance)};
  const int tag = next_reply_tag();
  petition({Petition::advance, tag, distance});
  return {0, tag};
}

void LedgerClient::wake_waiters() {
  if (ledger().wake_waiters()) petition({Petition::look});
}

LedgerClient::Turn::Turn(LedgerClient& client, Stretch stretch, bool writes)
    : client_(client), seat_(client.seat_mutex_) {
  if (!client.direct()) {
    const int tag = client.next_reply_tag();
    client.petition({Petition::enter, tag, 0, stretch, writes ? 1 : 0});
    client.await_reply(tag);
    return;
  }
  Ledger& ledger = client.ledger();
  const int rank = client.team_.rank;
  ledger.queue(rank, stretch, writes);
  if (ledger.admits(rank)) return;
  Outcome().attempt([&] { client.wake_waiters(); });
  ledger.set_waiter(rank, Ledger::Waiter::itself);
  wait_for_store(client.team_, [&] { return ledger.admits(rank) || teams->check(&client.team_) != MPI_SUCCESS; });
  ledger.set_waiter(rank, Ledger::Waiter::nobody);
  // A dead rank never gives up its turn.
  check(teams->check(&client.team_));
}

LedgerClient::Turn::~Turn() {
  const int error_class = answer([this] {
    if (!client_.direct()) return client_.petition({Petition::leave});
    client_.ledger().leave(client_.team_.rank);
    client_.wake_waiters();
  });
  if (error_class != MPI_SUCCESS && teams->check(&client_.team_) == MPI_SUCCESS)
    host->warn(host, teams->failure_text());
}

}  // namespace weft::posix
