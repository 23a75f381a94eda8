#include "plugins/collective/classic/draft.hpp"

#include <algorithm>

namespace weft::classic {
namespace {

// An all-to-all of 32 ranks never stops to wait, and a rank's pending requests stay within a few pages.
constexpr int most_in_flight = 64;
// Cache lines, which also suits any element and any vector instruction.
constexpr Bytes scratch_alignment = 64;

bool follows(const Range& range, const weft_place& place, Bytes length) {
  return !range.listed() && range.place.space == place.space && range.place.at == place.at + length;
}

}  // namespace

template <class Predicate>
void Draft::wait_if(Predicate predicate) {
  std::erase_if(in_flight_, [&](const Transfer& transfer) {
    if (!predicate(transfer)) return false;
    steps_.push_back({.action = WEFT_WAIT, .peer = transfer.step});
    return true;
  });
}

void Draft::prepare(Range range, Use use) {
  if (range.length == 0 || range.place.space == WEFT_INPUT || range.place.space == WEFT_INPUT_BLOCK) return;
  if (range.place.space == WEFT_SCRATCH) scratch_bytes_ = std::max(scratch_bytes_, range.place.at + range.length);
  wait_if([&](const Transfer& transfer) {
    return (use == Use::write || transfer.use == Use::write) && transfer.range.overlaps(range);
  });
}

void Draft::send(int peer, Range from) {
  if (from.length == 0) from = {};
  prepare(from, Use::read);
  in_flight_.push_back({static_cast<int>(steps_.size()), from, Use::read});
  steps_.push_back({.action = WEFT_SEND, .peer = peer, .length = from.length, .from = from.place});
}

void Draft::receive(int peer, Range to) {
  if (to.length == 0) to = {};
  prepare(to, Use::write);
  in_flight_.push_back({static_cast<int>(steps_.size()), to, Use::write});
  steps_.push_back({.action = WEFT_RECEIVE, .peer = peer, .length = to.length, .to = to.place});
}

void Draft::copy(Range to, Range from) {
  if (to.length == 0 || to == from) return;
  prepare(from, Use::read);
  prepare(to, Use::write);
  // Copies of neighbouring blocks become one, so a rotation is two steps for any number of ranks.
  if (!steps_.empty()) {
    weft_step& last = steps_.back();
    const Bytes length = last.length + to.length;
    if (last.action == WEFT_COPY && follows(to, last.to, last.length) && follows(from, last.from, last.length) &&
        !Range{last.to, length}.overlaps({last.from, length})) {
      last.length = length;
      return;
    }
  }
  steps_.push_back({.action = WEFT_COPY, .length = to.length, .to = to.place, .from = from.place});
}

void Draft::combine(Range to, Range left, Range right) {
  if (to.length == 0) return;
  prepare(left, Use::read);
  prepare(right, Use::read);
  prepare(to, Use::write);
  steps_.push_back(
      {.action = WEFT_COMBINE, .length = to.length, .to = to.place, .from = left.place, .right = right.place});
}

void Draft::wait_for_receives() {
  wait_if([](const Transfer& transfer) { return transfer.use == Use::write; });
}

void Draft::set_aside() {
  aside_.insert(aside_.end(), in_flight_.begin(), in_flight_.end());
  in_flight_.clear();
}

void Draft::wait_for_all() {
  set_aside();
  in_flight_.swap(aside_);
  wait_if([](const Transfer&) { return true; });
}

void Draft::throttle() {
  if (in_flight_.size() <= most_in_flight) return;
  const int oldest_kept = in_flight_[in_flight_.size() - most_in_flight].step;
  wait_if([&](const Transfer& transfer) { return transfer.step < oldest_kept; });
}

Range Draft::scratch(Bytes length) {
  const Range range = spare(length);
  top_ += (length + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
  return range;
}

}  // namespace weft::classic
