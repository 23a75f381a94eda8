#include "plugins/onesided/locks.hpp"

#include <bit>

namespace weft::onesided {

bool Locks::try_lock_all() const {
  set(sharers_of_all(), board_.own_seat(), true);
  for (int seat = 0; seat < board_.seats(); ++seat) {
    if (writer(seat) == 0) continue;
    unlock_all();
    return false;
  }
  return true;
}

void Locks::unlock_all() const {
  set(sharers_of_all(), board_.own_seat(), false);
  for (int seat = 0; seat < board_.seats(); ++seat) {
    if (has_waiters(seat)) wake_waiters(seat);
  }
}

bool Locks::has_waiting_seats(int seat) const {
  for (int index = 0; index < board_.words_in_set(); ++index) {
    if ((waiters(seat)[index] & ~(index == proxy() / 64 ? bit(proxy()) : 0)) != 0) return true;
  }
  return false;
}

void Locks::wake_waiters(int seat) const {
  for (int index = 0; index < board_.words_in_set(); ++index) {
    for (std::uint64_t left = waiters(seat)[index]; left != 0; left &= left - 1) {
      const int waiter = 64 * index + std::countr_zero(left);
      const int rank = board_.rank_at(waiter == proxy() ? seat : waiter);
      services.sharing->wake(services.teams->member(&team_, rank), team_.context);
    }
  }
}

}  // namespace weft::onesided
