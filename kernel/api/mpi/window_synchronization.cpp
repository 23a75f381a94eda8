#include <atomic>
#include <vector>

#include "kernel/api/mpi/window.hpp"
#include "kernel/messaging/waiting.hpp"

namespace weft::mpi {
namespace {

using Calls = weft_onesided_calls;

Result<> with_breath(const Window& window, Result<> outcome) {
  if (outcome) window.breathe();
  return outcome;
}

Result<> check_assertions(int assertions) {
  constexpr int known = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
  if ((assertions & ~known) == 0) return {};
  return fail(MPI_ERR_ASSERT, "assert is {}, which is not made of the MPI_MODE_ constants for windows", assertions);
}

Result<std::vector<std::int32_t>> ranks_in(const Window& window, const Group& group) {
  std::vector<std::int32_t> ranks(group.size());
  for (int index = 0; index < group.size(); ++index) {
    const std::optional<Rank> rank = window.group().rank_of(group.member(Rank{index}));
    if (!rank) return fail(MPI_ERR_GROUP, "rank {} of the group is not in the window's group", index);
    ranks[index] = number(*rank);
  }
  return ranks;
}

}  // namespace

Result<> win_fence(int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  WEFT_TRY(window.epochs().fence((assertions & MPI_MODE_NOSUCCEED) == 0));
  return window.ask(&Calls::fence, assertions);
}

Result<> win_post(const Group& origins, int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  const std::vector<std::int32_t> ranks = WEFT_TRY(ranks_in(window, origins));
  WEFT_TRY(window.epochs().post());
  return window.ask(&Calls::post, ranks.data(), origins.size(), assertions);
}

Result<> win_start(const Group& targets, int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  const std::span<const std::int32_t> ranks = WEFT_TRY(window.epochs().start(WEFT_TRY(ranks_in(window, targets))));
  return window.ask(&Calls::start, ranks.data(), targets.size(), assertions);
}

Result<> win_complete(Window& window) {
  const std::span<const std::int32_t> targets = WEFT_TRY(window.epochs().complete());
  return window.ask(&Calls::complete, targets.data(), static_cast<std::int32_t>(targets.size()));
}

Result<> win_wait(Window& window) {
  WEFT_TRY(window.epochs().check_exposed());
  wait_until(window.lane().topic, [&] { return window.try_to_end_exposure(); });
  return {};
}

Result<bool> win_test(Window& window) {
  WEFT_TRY(window.epochs().check_exposed());
  return test_for(window.lane().topic, [&] { return window.try_to_end_exposure(); });
}

Result<> win_lock(int type, Rank target, int assertions, Window& window) {
  if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE) {
    return fail(MPI_ERR_LOCKTYPE, "lock_type is {}, but must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", type);
  }
  WEFT_TRY(check_assertions(assertions));
  if (target == no_process) return {};
  WEFT_TRY(window.epochs().lock(target));
  return window.ask(&Calls::lock, number(target), type == MPI_LOCK_EXCLUSIVE, assertions);
}

Result<> win_unlock(Rank target, Window& window) {
  if (target == no_process) return with_breath(window, {});
  WEFT_TRY(window.epochs().unlock(target));
  return with_breath(window, window.ask(&Calls::unlock, number(target)));
}

Result<> win_lock_all(int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  WEFT_TRY(window.epochs().lock_all());
  return window.ask(&Calls::lock, WEFT_EVERY_RANK, false, assertions);
}

Result<> win_unlock_all(Window& window) {
  WEFT_TRY(window.epochs().unlock_all());
  return with_breath(window, window.ask(&Calls::unlock, WEFT_EVERY_RANK));
}

Result<> win_flush(Rank target, Window& window) {
  if (target == no_process) return with_breath(window, {});
  WEFT_TRY(window.epochs().check_locked(target));
  return with_breath(window, window.ask(&Calls::flush, number(target)));
}

Result<> win_flush_all(Window& window) {
  WEFT_TRY(window.epochs().check_any_locked());
  return with_breath(window, window.ask(&Calls::flush, WEFT_EVERY_RANK));
}

Result<> win_flush_local(Rank target, Window& window) {
  if (target == no_process) return with_breath(window, {});
  WEFT_TRY(window.epochs().check_locked(target));
  return with_breath(window, window.ask(&Calls::flush_locally, number(target)));
}

Result<> win_flush_local_all(Window& window) {
  WEFT_TRY(window.epochs().check_any_locked());
  return with_breath(window, window.ask(&Calls::flush_locally, WEFT_EVERY_RANK));
}

Result<> win_sync(Window& window) {
  // This is what a loop calls while it waits for another rank's operation.
  window.breathe(calls_per_breath / 8);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return {};
}

}  // namespace weft::mpi
