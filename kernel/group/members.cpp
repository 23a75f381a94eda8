#include "kernel/group/members.hpp"

#include <algorithm>

namespace weft {

void Members::append(ProcessName process) {
  Run& last = last_run();
  const int step = last.size == 0 ? 0 : number(process.rank) - number(last[last.size - 1].rank);
  if (step != 0 && process.job == last.job && (last.size == 1 || step == last.stride)) {
    last.stride = step;
    ++last.size;
  } else {
    (size_ == 0 ? first_ : later_.emplace_back()) = {process.job, process.rank, 1, 1, size_};
  }
  ++size_;
}

void Members::append(ProcessName first, int stride, int size) {
  // The first may join the last run, and the second begin a new one. With the third, the last run has this stride.
  constexpr int until_in_step = 3;
  const Run run{first.job, first.rank, stride, size};
  const int singly = std::min(size, until_in_step);
  for (int index = 0; index < singly; ++index) append(run[index]);
  last_run().size += size - singly;
  size_ += size - singly;
}

void Members::append(const Members& other, int first, int stride, int size) {
  for (int done = 0; done < size;) {
    const int place = first + done * stride;
    const Run& run = place < other.first_.size ? other.first_ : other.later_run_at(place);
    const int edge = stride > 0 ? run.place + run.size - 1 : run.place;
    const int count = std::min(size - done, (edge - place) / stride + 1);
    append(run[place - run.place], count > 1 ? run.stride * stride : 1, count);
    done += count;
  }
}

}  // namespace weft
