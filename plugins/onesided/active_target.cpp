// The synchronization in which targets take part: fences, and post, start, complete and wait.
#include <utility>

#include "plugins/onesided/window.hpp"

namespace weft::onesided {
namespace {

template <class Visit>
void for_each_other(Window& window, Visit visit) {
  const weft_team& team = window.station.team;
  for (int rank = team.rank + 1; rank < team.size; ++rank) visit(window.exchange.with(rank));
  for (int rank = 0; rank < team.rank; ++rank) visit(window.exchange.with(rank));
}

void enter_fence(Window& window) {
  const Guard guard(window.station.team);
  const bool requested = std::exchange(window.station.made_requests, false);
  window.station.requests_before_fence |= requested;
  window.station.in_fence = true;
  for_each_other(window, [&](Conversation& other) { window.exchange.send_to_fence(other, requested); });
  if (Conversation* self = window.exchange.find(window.station.team.rank)) {
    self->caller.confirm();
    window.exchange.send(*self);
  }
}

bool try_to_leave_fence(Window& window) {
  Station& station = window.station;
  for_each_other(window, [&](Conversation& other) { window.exchange.collect_letter(other); });
  if (station.arrived_at_fence < station.team.size - 1 || !window.exchange.quiet()) return false;
  station.in_fence = false;
  station.arrived_at_fence = 0;
  station.board.own().fences.store(++station.fences, std::memory_order_release);
  const bool unsettled = std::exchange(station.requests_before_fence, false);
  // A rank that has come to this fence has left the one before.
  window.unsettled_fence.store(unsettled ? station.fences : 0, std::memory_order_relaxed);
  for_each_other(window, [&](Conversation& other) {
    if (!unsettled) other.caller.clear();
    if (other.server.has_kept()) window.exchange.send_soon(other);
  });
  return true;
}

// Each rank's record follows its requests, often in the same message, so the whole epoch takes one hop. A rank may then
// leave while a target is still serving others. Its next requests wait there, and whatever goes round them waits here.
int fence_by_records(Window& window) {
  await_bypasses(window, WEFT_EVERY_RANK);
  enter_fence(window);
  wait_until(window.station.team, [&] { return try_to_leave_fence(window); });
  if (window.has_mapped_neighbours) {
    for (int seat = 0; seat < window.station.board.seats(); ++seat) window.await_fence_of(seat);
  }
  return window.exchange.take_fault();
}

bool take_post(const Board& board, Conversation& target) {
  if (target.neighbour) {
    const bool bit = board.post_bit(target.seat, board.own_seat());
    return std::exchange(target.post_bit, bit) != bit;
  }
  if (target.posts == 0) return false;
  --target.posts;
  return true;
}

}  // namespace

int fence(Window& window) {
  window.exchange.set_passive(false);
  if (window.fences_by_records) return fence_by_records(window);
  const int fault = flush_all(window, Depth::target);
  WEFT_CHECK(services.teams->barrier(&window.station.team));
  return fault;
}

void post(Window& window, std::span<const std::int32_t> origins, bool checks) {
  const Guard guard(window.station.team);
  window.origins = static_cast<int>(origins.size());
  if (!checks) return;
  for (const std::int32_t rank : origins) {
    Conversation& origin = window.exchange.with(rank);
    if (origin.neighbour) {
      window.station.board.flip_post(window.station.board.own_seat(), origin.seat);
      services.sharing->wake(origin.name, window.station.team.context);
    } else {
      origin.outbox.add({Kind::post});
      window.exchange.send(origin);
    }
  }
}

void start(Window& window, std::span<const std::int32_t> targets, bool checks) {
  window.exchange.set_passive(false);
  if (!checks) {
    // The posts are over, but may not have said so too.
    const Guard guard(window.station.team);
    for (const std::int32_t rank : targets) take_post(window.station.board, window.exchange.with(rank));
    return;
  }
  wait_until(window.station.team, [&] {
    for (; !targets.empty(); targets = targets.subspan(1)) {
      if (!take_post(window.station.board, window.exchange.with(targets.front()))) return false;
    }
    return true;
  });
}

int complete(Window& window, std::span<const std::int32_t> targets) {
  Exchange& exchange = window.exchange;
  await_bypasses(window, WEFT_EVERY_RANK);
  bool by_records = false;
  {
    const Guard guard(window.station.team);
    for (const std::int32_t rank : targets) {
      Conversation& target = exchange.with(rank);
      if (target.neighbour && target.caller.settled()) {
        ++window.station.board.completions(target.seat);
        services.sharing->wake(target.name, window.station.team.context);
      } else {
        target.caller.signal(Kind::complete);
        exchange.send(target);
        by_records = true;
      }
    }
  }
  if (!by_records) return exchange.take_fault();
  wait_until(window.station.team, [&] {
    for (; !targets.empty(); targets = targets.subspan(1)) {
      const Conversation& target = *exchange.find(targets.front());
      if (!target.outbox.empty() || target.caller.awaits()) return false;
    }
    return true;
  });
  return exchange.take_fault();
}

bool end_exposure(Window& window) {
  const Guard guard(window.station.team);
  const Board& board = window.station.board;
  const auto on_board = static_cast<std::int64_t>(board.completions(board.own_seat()).load());
  if (window.station.completions + on_board < window.origins) return false;
  window.station.completions -= std::exchange(window.origins, 0);
  return true;
}

}  // namespace weft::onesided
