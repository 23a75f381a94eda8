// RankTable owns one object for each rank that has needed one. A rank that has not costs an untouched pointer.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

namespace weft::onesided {

// Finding takes no lock. The rest needs the team's.
template <class Entry>
class RankTable {
 public:
  explicit RankTable(int size) : by_rank_(static_cast<Entry**>(std::calloc(size, sizeof(void*)))) {
    if (by_rank_ == nullptr) throw std::bad_alloc();
  }
  RankTable(const RankTable&) = delete;
  ~RankTable() { std::free(static_cast<void*>(by_rank_)); }

  Entry* find(int rank) const { return std::atomic_ref(by_rank_[rank]).load(std::memory_order_acquire); }

  template <class... Arguments>
  Entry& find_or_make(int rank, Arguments&&... arguments) {
    Entry* known = find(rank);
    return known != nullptr ? *known : make(rank, std::forward<Arguments>(arguments)...);
  }

 private:
  template <class... Arguments>
  [[gnu::noinline]] Entry& make(int rank, Arguments&&... arguments) {
    Entry* made = entries_.emplace_back(std::make_unique<Entry>(std::forward<Arguments>(arguments)...)).get();
    std::atomic_ref(by_rank_[rank]).store(made, std::memory_order_release);
    return *made;
  }

  Entry** by_rank_;
  std::vector<std::unique_ptr<Entry>> entries_;
};

}  // namespace weft::onesided
