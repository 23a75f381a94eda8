#include "kernel/window/epochs.hpp"

#include <utility>

namespace weft {
namespace {

Error still_open(const char* opener, const char* closer) {
  return fail(MPI_ERR_RMA_SYNC, "the epoch of {} is still open on this window; call {} first", opener, closer);
}

Error not_open(const char* opener) { return fail(MPI_ERR_RMA_SYNC, "no epoch of {} is open on this window", opener); }

}  // namespace

Error Epochs::refuse_access(Rank target) const {
  if (is(Access::started)) {
    return fail(MPI_ERR_RMA_SYNC, "rank {} is not in the group that MPI_Win_start was given", number(target));
  }
  return fail(MPI_ERR_RMA_SYNC,
              "no epoch allows access to rank {}; open one with MPI_Win_fence, MPI_Win_start or MPI_Win_lock",
              number(target));
}

Result<> Epochs::check_no_access() const {
  switch (access_.load(std::memory_order_relaxed)) {
    case Access::started: return still_open("MPI_Win_start", "MPI_Win_complete");
    case Access::fenced_and_used: return still_open("MPI_Win_fence", "MPI_Win_fence");
    case Access::all_locked: return still_open("MPI_Win_lock_all", "MPI_Win_unlock_all");
    default: return locks_ > 0 ? still_open("MPI_Win_lock", "MPI_Win_unlock") : Result<>();
  }
}

Result<> Epochs::check_unexposed() const { return exposed_ ? still_open("MPI_Win_post", "MPI_Win_wait") : Result<>(); }

Result<> Epochs::check_all_closed() const {
  WEFT_TRY(check_no_access());
  return check_unexposed();
}

Result<> Epochs::fence(bool opens) {
  if (access_ != Access::fenced_and_used) WEFT_TRY(check_no_access());
  WEFT_TRY(check_unexposed());
  enter(opens ? Access::fenced : Access::none);
  return {};
}

Result<std::span<const std::int32_t>> Epochs::start(std::vector<std::int32_t> targets) {
  WEFT_TRY(check_no_access());
  started_ = std::move(targets);
  for (const std::int32_t target : started_) name(target, true);
  enter(Access::started);
  return std::span<const std::int32_t>(started_);
}

Result<std::span<const std::int32_t>> Epochs::complete() {
  if (access_ != Access::started) return not_open("MPI_Win_start");
  for (const std::int32_t target : started_) name(target, false);
  enter(Access::none);
  return std::span<const std::int32_t>(started_);
}

Result<> Epochs::post() {
  WEFT_TRY(check_unexposed());
  if (access_ == Access::fenced_and_used) return check_no_access();
  exposed_ = true;
  return {};
}

Result<> Epochs::check_exposed() const { return exposed_ ? Result<>() : not_open("MPI_Win_post"); }

Result<> Epochs::lock(Rank target) {
  if (is(Access::fenced)) enter(Access::none);
  if (!is(Access::none)) return check_no_access();
  if (!may_lock(number(target)))
    return fail(MPI_ERR_RMA_SYNC, "this process has locked rank {} already", number(target));
  note_lock(number(target), true);
  return {};
}

Result<> Epochs::unlock(Rank target) {
  if (access_ == Access::all_locked) return check_no_access();
  WEFT_TRY(check_locked(target));
  note_lock(number(target), false);
  return {};
}

Result<> Epochs::lock_all() {
  WEFT_TRY(check_no_access());
  enter(Access::all_locked);
  return {};
}

Result<> Epochs::unlock_all() {
  if (access_ != Access::all_locked) return not_open("MPI_Win_lock_all");
  enter(Access::none);
  return {};
}

Result<> Epochs::check_any_locked() const {
  return access_ == Access::all_locked || locks_ > 0 ? Result<>() : not_open("MPI_Win_lock or MPI_Win_lock_all");
}

Result<> Epochs::check_locked(Rank target) const {
  if (may_flush(number(target))) return {};
  return fail(MPI_ERR_RMA_SYNC, "this process has not locked rank {} of the window", number(target));
}

}  // namespace weft
