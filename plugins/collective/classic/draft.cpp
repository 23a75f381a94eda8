#include "plugins/collective/classic/draft.hpp"

#include <algorithm>

#include "ipc/round_up.hpp"

namespace weft::classic {
namespace {

// An all-to-all of 32 ranks never stops to wait, and a rank's pending requests stay within a few pages.
constexpr int most_in_flight = 64;
// Cache lines, which also suits any element and any vector instruction.
constexpr Bytes scratch_alignment = 64;
// Most plans then grow no list while they are written.
constexpr std::size_t usual_steps = 16;
// How many steps a receive may overtake: a few rounds of any algorithm.
constexpr std::size_t most_overtaken = 24;

bool follows(const Range& range, const weft_place& place, Bytes length) {
  return !range.listed() && range.place.space == place.space && range.place.at == place.at + length;
}

bool touches(const weft_step& step, const Range& range) {
  const auto covers = [&](const weft_place& place) { return range.overlaps({place, step.length}); };
  return (step.action != WEFT_SEND && covers(step.to)) || (step.action != WEFT_RECEIVE && covers(step.from)) ||
         (step.action == WEFT_COMBINE && covers(step.right));
}

}  // namespace

Draft::Draft() {
  steps_.reserve(usual_steps);
  in_flight_.reserve(usual_steps / 2);
}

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
  if (range.place.space == WEFT_SCRATCH) reach_ = std::max(reach_, range.place.at + range.length);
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
  in_flight_.insert(in_flight_.begin(), aside_.begin(), aside_.end());
  aside_.clear();
  wait_if([](const Transfer&) { return true; });
}

// Right before a wait, where beginning it holds up nothing. It stays at most one message ahead of its peer's, so that
// data is still in the cache when it is used.
std::size_t Draft::earliest_place(const std::vector<int>& order, const weft_step& receive) const {
  std::size_t place = order.size();
  bool ahead = false;
  for (std::size_t overtaken = 1; overtaken <= std::min(order.size(), most_overtaken); ++overtaken) {
    const std::size_t at = order.size() - overtaken;
    const bool waits = steps_[order[at]].action == WEFT_WAIT;
    const weft_step& step = steps_[waits ? steps_[order[at]].peer : order[at]];
    if (touches(step, {receive.to, receive.length})) break;
    if (step.action == WEFT_RECEIVE && step.peer == receive.peer && (!waits || std::exchange(ahead, true))) break;
    if (waits) place = at;
  }
  return place;
}

void Draft::finish() {
  const bool nothing_to_overtake = std::ranges::count(steps_, WEFT_WAIT, &weft_step::action) == 0;
  wait_for_all();
  if (nothing_to_overtake) return;
  std::vector<int> order;
  order.reserve(steps_.size());
  for (int index = 0; index < std::ssize(steps_); ++index) {
    const bool receives = steps_[index].action == WEFT_RECEIVE;
    order.insert(receives ? order.begin() + earliest_place(order, steps_[index]) : order.end(), index);
  }
  std::vector<int> places(order.size());
  std::vector<weft_step> moved;
  moved.reserve(order.size());
  for (const int index : order) {
    places[index] = static_cast<int>(moved.size());
    weft_step& step = moved.emplace_back(steps_[index]);
    if (step.action == WEFT_WAIT) step.peer = places[step.peer];
  }
  steps_ = std::move(moved);
}

void Draft::throttle() {
  if (in_flight_.size() <= most_in_flight) return;
  const int oldest_kept = in_flight_[in_flight_.size() - most_in_flight].step;
  wait_if([&](const Transfer& transfer) { return transfer.step < oldest_kept; });
}

Range Draft::scratch(Bytes length) {
  const Range range = spare(length);
  top_ += round_up(length, scratch_alignment);
  return range;
}

}  // namespace weft::classic
