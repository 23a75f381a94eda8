// Members is a sequence of distinct processes, kept as runs of evenly spaced ranks.
#pragma once

#include <optional>
#include <vector>

#include "kernel/group/process.hpp"

namespace weft {

// Evenly spaced ranks of one job.
struct Run {
  ProcessName operator[](int index) const { return {job, Rank{number(first) + index * stride}}; }
  // In the whole sequence.
  std::optional<int> place_of(ProcessName process) const {
    const int index = (number(process.rank) - number(first)) / stride;
    if (index < 0 || index >= size || (*this)[index] != process) return std::nullopt;
    return place + index;
  }
  friend bool operator==(const Run&, const Run&) = default;

  JobId job{};
  Rank first{};
  int stride = 1;  // never 0, and 1 for a single process
  int size = 0;
  int place = 0;  // of its first process in the sequence
};

class Members {
 public:
  Members() = default;
  Members(ProcessName first, int stride, int size) { append(first, stride, size); }

  int size() const { return size_; }
  // Takes constant time within the first run, and makes no call.
  ProcessName operator[](int place) const {
    if (place < first_.size) [[likely]] {
      return first_[place];
    }
    const Run& run = later_run_at(place);
    return run[place - run.place];
  }

  int run_count() const { return size_ == 0 ? 0 : 1 + static_cast<int>(later_.size()); }
  const Run& run(int index) const { return index == 0 ? first_ : later_[index - 1]; }

  void append(ProcessName process);
  // These take time for each run, not for each process.
  void append(ProcessName first, int stride, int size);
  // The members of `other` at the places first, first + stride, ...
  void append(const Members& other, int first, int stride, int size);

  // Each run is as long as it can be, so equal sequences have equal fields.
  friend bool operator==(const Members&, const Members&) = default;

 private:
  Run& last_run() { return later_.empty() ? first_ : later_.back(); }
  const Run& later_run_at(int place) const {
    const Run* run = later_.data();
    for (std::size_t count = later_.size(); count > 1; count -= count / 2) {
      if (run[count / 2].place <= place) run += count / 2;
    }
    return *run;
  }

  Run first_;
  int size_ = 0;
  std::vector<Run> later_;
};

}  // namespace weft
