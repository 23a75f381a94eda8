#include "plugins/io/posix/view.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "plugins/io/posix/failure.hpp"

namespace weft::posix {
namespace {

using Wide = __int128;

// Leaves room to add the size of any buffer to a position.
constexpr Bytes farthest = std::numeric_limits<Bytes>::max() - (Bytes{1} << 40);

}  // namespace

View::View(const weft_io_view& given) : given_(given) { datatypes->describe(given.type, &facts_); }

Bytes View::position_of(Bytes offset) const {
  weft_block block{};
  datatypes->list_blocks(given_.type, offset, 1, &block, 1);
  return given_.displacement + block.offset;
}

Footprint View::footprint(Bytes offset, Bytes size) const {
  if (size == 0) return {};
  const Wide first_element = offset / facts_.size;
  const Wide last_element = (Wide{offset} + size - 1) / facts_.size;
  const Wide origin = Wide{given_.displacement} + facts_.true_lower_bound;
  const Wide first = origin + std::min(first_element * facts_.extent, last_element * facts_.extent);
  const Wide end = origin + std::max(first_element * facts_.extent, last_element * facts_.extent) + facts_.true_extent;
  if (first < 0 || end > farthest || Wide{offset} + size > farthest) {
    throw Failure{MPI_ERR_ARG, "byte " + std::to_string(offset) + " of the view, or one of the " +
                                   std::to_string(size) + " from there, lies " +
                                   (first < 0 ? "before the start" : "beyond the end") + " of any file"};
  }
  if (contiguous()) return {{static_cast<Bytes>(origin + offset), static_cast<Bytes>(origin + offset + size)}, size, 1};
  const auto runs = static_cast<Count>((Wide{size} * given_.runs + facts_.size - 1) / facts_.size);
  if (given_.ascending == 0 || (first_element != last_element && facts_.extent < facts_.true_extent)) {
    return {{static_cast<Bytes>(first), static_cast<Bytes>(end)}, size, runs, false};
  }
  return {{position_of(offset), position_of(offset + size - 1) + 1}, size, runs};
}

Bytes View::locate(Bytes offset) const {
  if (empty()) return given_.displacement;
  footprint(offset, 1);
  return position_of(offset);
}

Bytes View::offset_at(Bytes position) const {
  const Wide ahead = Wide{position} - given_.displacement - facts_.true_lower_bound;
  if (ahead <= 0) return 0;
  const Wide elements = facts_.extent > 0 ? (ahead + facts_.extent - 1) / facts_.extent : 1;
  Bytes low = 0;
  for (auto high = static_cast<Bytes>(std::min<Wide>(elements * facts_.size, farthest)); low < high;) {
    const Bytes middle = low + (high - low) / 2;
    if (position_of(middle) < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Stretch Cursor::peek() {
  if (next_ == listed_count_) {
    next_ = 0;
    listed_count_ = datatypes->list_blocks(view_.given_.type, offset_ + taken_, size_ - taken_, listed_.data(),
                                           std::ssize(listed_));
    for (weft_block& block : std::span(listed_).first(listed_count_)) block.offset += view_.given_.displacement;
  }
  return {listed_[next_].offset + skipped_, listed_[next_].offset + listed_[next_].length};
}

void Cursor::skip_runs(Count runs) {
  weft_block& block = listed_[next_];
  taken_ += runs * block.length - std::exchange(skipped_, 0);
  block.count -= runs;
  if (block.count == 0) {
    ++next_;
  } else {
    block.offset += runs * block.stride;
  }
}

void Cursor::skip(Bytes part_of_run) {
  if (skipped_ + part_of_run == listed_[next_].length) return skip_runs(1);
  skipped_ += part_of_run;
  taken_ += part_of_run;
}

Bytes Cursor::take_before(Bytes end, std::vector<weft_block>& blocks) {
  const Bytes before = taken_;
  while (!done()) {
    const Stretch run = peek();
    if (run.first >= end) break;
    if (skipped_ > 0 || run.end > end) {
      blocks.push_back({run.first, std::min(run.end, end) - run.first, 1, 0});
      skip(blocks.back().length);
    } else {
      weft_block& block = blocks.emplace_back(listed_[next_]);
      if (end_of(block) > end) block.count = (end - run.end) / block.stride + 1;
      skip_runs(block.count);
    }
  }
  return taken_ - before;
}

}  // namespace weft::posix
