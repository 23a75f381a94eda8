#include "plugins/io/posix/ledger.hpp"

#include <algorithm>

namespace weft::posix {

// The seat shows a turn before it is taken, so whoever takes a later one sees it. A rank that loses the race has shown
// too early a turn for a moment, which may have held another back: that is why it wakes the waiters if it must wait.
void Ledger::queue(int rank, Stretch stretch, bool writes) {
  Seat& seat = seats_[rank];
  seat.first = stretch.first;
  seat.end = stretch.end;
  seat.writes = writes;
  std::uint64_t taken = head_.turns;
  do {
    seat.turn = taken + 1;
  } while (!head_.turns.compare_exchange_weak(taken, taken + 1));
}

// A seat that changes while it is read has been left, so nothing that is seen there lets this rank in too early.
bool Ledger::admits(int rank) const {
  const Seat& own = seats_[rank];
  const std::uint64_t own_turn = own.turn;
  const Stretch wanted{own.first, own.end};
  return std::ranges::none_of(seats_, [&](const Seat& seat) {
    const std::uint64_t turn = seat.turn;
    return turn != 0 && turn < own_turn && (own.writes || seat.writes) && wanted.overlaps({seat.first, seat.end});
  });
}

bool Ledger::wake_waiters() const {
  bool served = false;
  for (int rank = 0; rank < team_.size; ++rank) {
    const Waiter waiter = seats_[rank].waiter;
    if (waiter == Waiter::itself) wake_rank(team_, rank);
    served = served || waiter == Waiter::server;
  }
  return served;
}

}  // namespace weft::posix
