// Epochs knows which synchronization calls and which operations a window allows now. It moves no data and waits for
// nobody. Threads may lock, use and unlock different targets at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"

namespace weft {

// Each call fails with MPI_ERR_RMA_SYNC, and changes nothing, if it is out of place.
class Epochs {
 public:
  explicit Epochs(int size) : named_(size) {}

  [[gnu::always_inline]] Result<> admit(Rank target) {
    if (access_.load(std::memory_order_relaxed) >= Access::fenced_and_used || names(target)) [[likely]] {
      return {};
    }
    return admit_first(target);
  }
  Result<> fence(bool opens);

  // Both give the targets, until the next start.
  Result<std::span<const std::int32_t>> start(std::vector<std::int32_t> targets);
  Result<std::span<const std::int32_t>> complete();
  Result<> post();
  Result<> check_exposed() const;
  void end_exposure() { exposed_ = false; }

  Result<> lock(Rank target);
  Result<> unlock(Rank target);
  Result<> lock_all();
  Result<> unlock_all();
  [[gnu::always_inline]] Result<> check_locked(Rank target) const {
    const Access access = access_.load(std::memory_order_relaxed);
    if (access == Access::all_locked || (access == Access::none && names(target))) [[likely]] {
      return {};
    }
    return refuse_unlocked(target);
  }
  Result<> check_any_locked() const;

  Result<> check_all_closed() const;

 private:
  // A fence opens an epoch only if an operation follows it. The last two admit every target.
  enum class Access : std::uint8_t { none, started, fenced, fenced_and_used, all_locked };

  bool names(Rank target) const { return named_[number(target)].load(std::memory_order_relaxed); }
  void name(Rank target, bool named) { named_[number(target)].store(named, std::memory_order_relaxed); }
  void enter(Access access) { access_.store(access, std::memory_order_relaxed); }
  Result<> admit_first(Rank target);
  Result<> check_no_access() const;
  Result<> check_unexposed() const;
  [[gnu::cold]] static Error refuse_unlocked(Rank target);

  std::atomic<Access> access_ = Access::none;
  std::atomic<bool> exposed_ = false;
  std::atomic<int> locks_ = 0;
  std::vector<std::atomic<bool>> named_;  // by rank: locked, or a target of the epoch that was started
  std::vector<std::int32_t> started_;
};

}  // namespace weft
