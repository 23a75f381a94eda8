#include <atomic>
#include <vector>

#include "kernel/api/mpi/window.hpp"
#include "kernel/messaging/waiting.hpp"

namespace weft::mpi {
namespace {

using Calls = weft_onesided_calls;

// The epochs of a broken window change as usual, so that a program may go on to the end of one.
template <class Call, class... Arguments>
Result<> synchronize(Window& window, Call call, Arguments... arguments) {
  WEFT_TRY(window.check_intact());
  const Result<> outcome = window.ask(call, arguments...);
  // To the plugin, a transfer that has failed is just over.
  WEFT_TRY(window.check_intact());
  return outcome;
}

// Says whether it has ended.
bool end_exposure(Window& window) {
  if (!window.trouble.any()) return window.try_to_end_exposure();
  window.epochs().end_exposure();
  return true;
}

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
  return synchronize(window, &Calls::fence, assertions);
}

Result<> win_post(const Group& origins, int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  const std::vector<std::int32_t> ranks = WEFT_TRY(ranks_in(window, origins));
  WEFT_TRY(window.epochs().post());
  return synchronize(window, &Calls::post, ranks.data(), origins.size(), assertions);
}

Result<> win_start(const Group& targets, int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  const std::span<const std::int32_t> ranks = WEFT_TRY(window.epochs().start(WEFT_TRY(ranks_in(window, targets))));
  return synchronize(window, &Calls::start, ranks.data(), targets.size(), assertions);
}

Result<> win_complete(Window& window) {
  const std::span<const std::int32_t> targets = WEFT_TRY(window.epochs().complete());
  return synchronize(window, &Calls::complete, targets.data(), static_cast<std::int32_t>(targets.size()));
}

Result<> win_wait(Window& window) {
  WEFT_TRY(window.epochs().check_exposed());
  wait_until(window.lane().topic, [&] { return end_exposure(window); });
  return window.check_intact();
}

Result<bool> win_test(Window& window) {
  WEFT_TRY(window.epochs().check_exposed());
  const bool ended = test_for(window.lane().topic, [&] { return end_exposure(window); });
  if (ended) WEFT_TRY(window.check_intact());
  return ended;
}

Result<> win_lock(int type, Rank target, int assertions, Window& window) {
  if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE) {
    return fail(MPI_ERR_LOCKTYPE, "lock_type is {}, but must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", type);
  }
  WEFT_TRY(check_assertions(assertions));
  if (target == no_process) return {};
  WEFT_TRY(window.epochs().lock(target));
  return synchronize(window, &Calls::lock, number(target), type == MPI_LOCK_EXCLUSIVE, assertions);
}

Result<> win_unlock(Rank target, Window& window) {
  if (target == no_process) return with_breath(window, {});
  WEFT_TRY(window.epochs().unlock(target));
  return with_breath(window, synchronize(window, &Calls::unlock, number(target)));
}

Result<> win_lock_all(int assertions, Window& window) {
  WEFT_TRY(check_assertions(assertions));
  WEFT_TRY(window.epochs().lock_all());
  return synchronize(window, &Calls::lock, WEFT_EVERY_RANK, false, assertions);
}

Result<> win_unlock_all(Window& window) {
  WEFT_TRY(window.epochs().unlock_all());
  return with_breath(window, synchronize(window, &Calls::unlock, WEFT_EVERY_RANK));
}

Result<> win_flush(Rank target, Window& window) {
  if (target == no_process) return with_breath(window, {});
  WEFT_TRY(window.epochs().check_locked(target));
  return with_breath(window, synchronize(window, &Calls::flush, number(target)));
}

Result<> win_flush_all(Window& window) {
  WEFT_TRY(window.epochs().check_any_locked());
  return with_breath(window, synchronize(window, &Calls::flush, WEFT_EVERY_RANK));
}

Result<> win_flush_local(Rank target, Window& window) {
  if (target == no_process) return with_breath(window, {});
  WEFT_TRY(window.epochs().check_locked(target));
  return with_breath(window, synchronize(window, &Calls::flush_locally, number(target)));
}

Result<> win_flush_local_all(Window& window) {
  WEFT_TRY(window.epochs().check_any_locked());
  return with_breath(window, synchronize(window, &Calls::flush_locally, WEFT_EVERY_RANK));
}

Result<> win_sync(Window& window) {
  // This is what a loop calls while it waits for another rank's operation.
  window.breathe(calls_per_breath / 8);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return window.check_intact();
}

}  // namespace weft::mpi
