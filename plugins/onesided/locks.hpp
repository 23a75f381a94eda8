// Locks are those of MPI_Win_lock on the ranks of this node, kept on the board. Each names all of its holders.
//
// A seat's row has the exclusive holder, the set of sharers and the set of waiters. The last row has the set of those
// who share all seats. A holder is a seat, or the proxy: the target itself, on behalf of ranks on other nodes.
// Whoever wants a lock enters its name and then looks for conflicts. It withdraws if there is one, so nobody holds
// anything while waiting for a lock.
#pragma once

#include "ipc/prefetch.hpp"
#include "plugins/onesided/board.hpp"

namespace weft::onesided {

class Locks {
 public:
  Locks(const weft_team& team, const Board& board) : team_(team), board_(board) {}

  int proxy() const { return board_.seats(); }

  // For loops, which must leave the line alone until it is worth taking.
  bool looks_free(int seat, bool exclusive) const { return writer(seat) == 0 && !(exclusive && is_shared(seat)); }
  [[gnu::always_inline]] bool try_lock(int seat, int holder, bool exclusive) const {
    if (exclusive) {
      std::uint64_t nobody = 0;
      if (!writer(seat).compare_exchange_strong(nobody, 1 + holder)) return false;
      if (!is_shared(seat)) return true;
    } else {
      set(sharers(seat), holder, true);
      if (writer(seat) == 0) return true;
    }
    unlock(seat, holder, exclusive);
    return false;
  }
  // For this rank, unless others are waiting.
  [[gnu::always_inline]] bool try_to_lock_first(int seat, bool exclusive) const {
    // The look at the waiters would otherwise fetch the line twice.
    ipc::prefetch_to_write(&writer(seat));
    return !has_waiters(seat) && try_lock(seat, board_.own_seat(), exclusive);
  }
  // Says whether anybody was waiting.
  [[gnu::always_inline]] bool unlock(int seat, int holder, bool exclusive) const {
    if (exclusive) {
      writer(seat) = 0;
    } else {
      set(sharers(seat), holder, false);
    }
    if (!has_waiters(seat)) return false;
    wake_waiters(seat);
    return true;
  }
  bool try_lock_all() const;
  void unlock_all() const;

  // Whoever unlocks wakes the seats that wait. Newcomers let them go first, though only for a while.
  void set_waiting(int seat, int holder, bool waiting) const { set(waiters(seat), holder, waiting); }
  bool has_waiters(int seat) const { return !is_empty(waiters(seat)); }
  bool has_waiting_seats(int seat) const;
  bool proxy_waits(int seat) const { return (waiters(seat)[proxy() / 64] & bit(proxy())) != 0; }

 private:
  using Word = std::atomic<std::uint64_t>;

  static std::uint64_t bit(unsigned holder) { return std::uint64_t{1} << holder % 64; }
  static void set(Word* set, unsigned holder, bool member) {
    if (member) {
      set[holder / 64] |= bit(holder);
    } else {
      set[holder / 64] &= ~bit(holder);
    }
  }
  bool is_empty(const Word* set) const {
    std::uint64_t members = set[0];
    for (int index = 1; index < board_.words_in_set(); ++index) members |= set[index];
    return members == 0;
  }

  Word& writer(int seat) const { return *board_.lock_row(seat); }
  Word* sharers(int seat) const { return board_.lock_row(seat) + 1; }
  Word* waiters(int seat) const { return sharers(seat) + board_.words_in_set(); }
  Word* sharers_of_all() const { return sharers(board_.seats()); }
  bool is_shared(int seat) const { return !is_empty(sharers(seat)) || !is_empty(sharers_of_all()); }
  void wake_waiters(int seat) const;

  const weft_team& team_;
  const Board& board_;
};

}  // namespace weft::onesided
