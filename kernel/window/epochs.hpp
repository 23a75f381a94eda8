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
  explicit Epochs(int size) : size_(size), named_(size) {}

  // The questions take any number for a rank. This one notes that a fence's epoch is in use.
  [[gnu::always_inline]] bool admits(int target) {
    if (!has(target)) return false;
    const Access access = access_.load(std::memory_order_relaxed);
    if (access == Access::fenced) enter(Access::fenced_and_used);
    return access >= Access::fenced || names(target);
  }
  Result<> admit(Rank target) { return admits(number(target)) ? Result<>() : refuse_access(target); }
  Result<> fence(bool opens);

  // Both give the targets, until the next start.
  Result<std::span<const std::int32_t>> start(std::vector<std::int32_t> targets);
  Result<std::span<const std::int32_t>> complete();
  Result<> post();
  Result<> check_exposed() const;
  void end_exposure() { exposed_ = false; }

  // False also after a fence, though lock() then succeeds.
  bool may_lock(int target) const { return has(target) && is(Access::none) && !names(target); }
  bool has_locked(int target) const { return has(target) && is(Access::none) && names(target); }
  bool may_flush(int target) const { return is(Access::all_locked) ? has(target) : has_locked(target); }
  void note_lock(int target, bool held) {
    name(target, held);
    locks_.fetch_add(held ? 1 : -1, std::memory_order_relaxed);
  }
  Result<> lock(Rank target);
  Result<> unlock(Rank target);
  Result<> lock_all();
  Result<> unlock_all();
  Result<> check_locked(Rank target) const;
  Result<> check_any_locked() const;

  Result<> check_all_closed() const;

 private:
  // A fence opens an epoch only if an operation follows it. The last three admit every target.
  enum class Access : std::uint8_t { none, started, fenced, fenced_and_used, all_locked };

  bool has(int rank) const { return static_cast<unsigned>(rank) < size_; }
  bool is(Access access) const { return access_.load(std::memory_order_relaxed) == access; }
  bool names(int target) const { return named_[target].load(std::memory_order_relaxed); }
  void name(int target, bool named) { named_[target].store(named, std::memory_order_relaxed); }
  void enter(Access access) { access_.store(access, std::memory_order_relaxed); }
  Result<> check_no_access() const;
  Result<> check_unexposed() const;
  [[gnu::cold]] Error refuse_access(Rank target) const;

  unsigned size_;
  std::atomic<Access> access_ = Access::none;
  std::atomic<bool> exposed_ = false;
  std::atomic<int> locks_ = 0;
  std::vector<std::atomic<bool>> named_;  // by rank: locked, or a target of the epoch that was started
  std::vector<std::int32_t> started_;
};

}  // namespace weft
