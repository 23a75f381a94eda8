// The synchronization in which targets take no part: locks and flushes.
#include <utility>

#include "plugins/onesided/window.hpp"

namespace weft::onesided {
namespace {

using Lock = Target::Lock;

// For this long a rank lets those who are already waiting go first, and then it is one of them. So a contended lock
// mostly stays with its holder's cache, nobody starves, and a holder that needs the newcomer's help still gets it.
constexpr ipc::Nanoseconds courtesy = 50 * ipc::microsecond;

// Waits for the locks of the seats from `first` up to `end`.
template <class Try>
[[gnu::noinline]] void await_locks(Window& window, int first, int end, bool exclusive, Try try_to_lock) {
  const Locks& locks = window.station.locks;
  const auto set_waiting = [&](bool waiting) {
    for (int seat = first; seat < end; ++seat) locks.set_waiting(seat, window.station.board.own_seat(), waiting);
  };
  const ipc::Nanoseconds since = ipc::now();
  bool waiting = false;
  wait_until(window.station.team, [&] {
    if (!waiting && ipc::now() - since > courtesy) set_waiting(waiting = true);
    for (int seat = first; seat < end; ++seat) {
      if (!locks.looks_free(seat, exclusive) || (!waiting && locks.has_waiters(seat))) return false;
    }
    return try_to_lock();
  });
  if (waiting) set_waiting(false);
}

void await(Window& window, std::span<const Goal> goals) {
  wait_until(window.station.team, [&] {
    while (!goals.empty() && window.exchange.reached(goals.front())) goals = goals.subspan(1);
    return goals.empty();
  });
}

// These two need the lock.
Goal begin_flush(Window& window, Conversation& target, Depth depth) {
  if (depth == Depth::target) {
    target.caller.confirm();
    target.attention.note_flush();
  }
  window.exchange.send(target);
  return {&target, target.caller.ticket()};
}

// If all operations are known to be complete, nothing but the window's end need wait for the lock's release.
Goal begin_unlock(Window& window, Conversation& target) {
  const bool settled = target.caller.settled();
  target.caller.signal(Kind::unlock);
  window.exchange.touch(target);
  window.exchange.send(target);
  return {&target, settled ? Caller::Ticket{} : target.caller.ticket()};
}

// Needs the lock, which the two windows share. False if only a flush can keep the order.
bool try_to_order(Window& earlier, Conversation& before, Window& later) {
  if (before.caller.settled()) return true;
  if (&earlier == &later) {
    before.caller.order_requests();
  } else {
    if (!before.caller.prompt()) return false;
    before.outbox.send(true);
    if (!before.outbox.empty()) return false;
  }
  Conversation& after = later.exchange.with(before.rank);
  after.caller.hold_back_bypasses();
  later.exchange.touch(after);
  later.exchange.send_soon(after);
  return true;
}

}  // namespace

void alert_proxy(Window& window, int seat) {
  Station& station = window.station;
  if (!station.locks.proxy_waits(seat)) return;
  if (seat == station.board.own_seat()) return services.teams->poll(&station.team);
  const Guard guard(station.team);
  services.teams->knock(&station.team, station.board.rank_at(seat));
}

void await_bypasses(Window& window, int rank) {
  if (window.station.exposure == nullptr) return;
  std::vector<Goal> goals;
  const auto add = [&](Conversation* target) {
    if (target == nullptr) return;
    if (const Goal goal{target, target->caller.end_of_bypass()}; !window.exchange.reached(goal)) goals.push_back(goal);
  };
  {
    const Guard guard(window.station.team);
    if (rank != WEFT_EVERY_RANK) {
      add(window.exchange.find(rank));
    } else {
      for (Conversation* target : window.exchange.touched()) add(target);
    }
  }
  if (!goals.empty()) await(window, goals);
}

int flush(Window& window, int rank, Depth depth) {
  // What this rank has stored must be visible before it loads again.
  if (depth == Depth::target) std::atomic_thread_fence(std::memory_order_seq_cst);
  Conversation* target = window.exchange.find(rank);
  if (target == nullptr) return MPI_SUCCESS;
  if (depth == Depth::target) await_bypasses(window, rank);
  Goal goal{};
  bool reached = false;
  {
    const Guard guard(window.station.team);
    goal = begin_flush(window, *target, depth);
    reached = window.exchange.reached(goal);
  }
  if (!reached) await(window, {&goal, 1});
  return window.exchange.take_fault();
}

int flush_all(Window& window, Depth depth) {
  Exchange& exchange = window.exchange;
  if (depth == Depth::target) std::atomic_thread_fence(std::memory_order_seq_cst);
  if (!exchange.any_touched()) return exchange.take_fault();
  if (depth == Depth::target) await_bypasses(window, WEFT_EVERY_RANK);
  std::vector<Goal> goals;
  {
    const Guard guard(window.station.team);
    for (Conversation* target : exchange.touched()) {
      if (const Goal goal = begin_flush(window, *target, depth); !window.exchange.reached(goal)) goals.push_back(goal);
    }
  }
  if (!goals.empty()) await(window, goals);
  const Guard guard(window.station.team);
  exchange.forget_settled();
  return exchange.take_fault();
}

int order(Window& earlier, Window& later, int rank) {
  Conversation* before = earlier.exchange.find(rank);
  if (before == nullptr) return MPI_SUCCESS;
  // Copies and stores overtake the requests to a neighbour.
  if (!before->neighbour) {
    await_bypasses(earlier, rank);
    const Guard guard(earlier.station.team);
    if (try_to_order(earlier, *before, later)) return MPI_SUCCESS;
  }
  return flush(earlier, rank, Depth::target);
}

void lock(Window& window, int rank, bool exclusive, bool checks) {
  window.exchange.set_passive(true);
  if (!checks) return;
  Target& target = window.target(rank);
  if (target.seat >= 0) {
    const Locks& locks = window.station.locks;
    if (!locks.try_to_lock_first(target.seat, exclusive)) {
      await_locks(window, target.seat, target.seat + 1, exclusive,
                  [&] { return locks.try_lock(target.seat, window.station.board.own_seat(), exclusive); });
    }
  } else {
    // Operations need not wait for the grant: they follow in the same message, and the target keeps them until then.
    const Guard guard(window.station.team);
    Conversation& conversation = window.exchange.with(rank);
    conversation.caller.signal(Kind::lock, exclusive);
    window.exchange.touch(conversation);
    window.exchange.send_soon(conversation);
  }
  target.lock = exclusive ? Lock::exclusive : Lock::shared;
}

int unlock(Window& window, int rank) {
  Target* target = window.targets.find(rank);
  if (target == nullptr || target->lock == Lock::none) return flush(window, rank, Depth::target);
  if (target->seat >= 0) {
    const int fault = flush(window, rank, Depth::target);
    unlock_neighbour(window, *target);
    return fault;
  }
  target->lock = Lock::none;
  await_bypasses(window, rank);
  Goal goal{};
  {
    const Guard guard(window.station.team);
    goal = begin_unlock(window, window.exchange.with(rank));
  }
  await(window, {&goal, 1});
  return window.exchange.take_fault();
}

void lock_all(Window& window, bool checks) {
  window.exchange.set_passive(true);
  if (!checks) return;
  const Locks& locks = window.station.locks;
  await_locks(window, 0, window.station.board.seats(), false, [&] { return locks.try_lock_all(); });
  window.locks_all = true;
}

void lock_if_due(Window& window, Conversation& target) {
  if (!window.locks_all || target.neighbour || target.locked_with_all) return;
  window.locked_with_all.push_back(&target);
  target.locked_with_all = true;
  target.caller.signal(Kind::lock);
}

int unlock_all(Window& window) {
  if (!std::exchange(window.locks_all, false)) return flush_all(window, Depth::target);
  Exchange& exchange = window.exchange;
  await_bypasses(window, WEFT_EVERY_RANK);
  std::vector<Goal> goals;
  {
    const Guard guard(window.station.team);
    for (Conversation* target : exchange.touched()) {
      if (target->neighbour) goals.push_back(begin_flush(window, *target, Depth::target));
    }
    for (Conversation* target : window.locked_with_all) {
      target->locked_with_all = false;
      goals.push_back(begin_unlock(window, *target));
    }
    window.locked_with_all.clear();
    exchange.forget_settled();
  }
  if (!goals.empty()) await(window, goals);
  window.station.locks.unlock_all();
  for (int seat = 0; seat < window.station.board.seats(); ++seat) alert_proxy(window, seat);
  return exchange.take_fault();
}

}  // namespace weft::onesided
