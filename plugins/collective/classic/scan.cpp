// Scans, in the order that schemas/collective.h defines: within groups of eight, and then over the groups.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {
namespace {

constexpr int group_size = 8;

}  // namespace

void Planner::scan(const Party& party, Range mine, Range result, bool exclusive) {
  const Range before = exclusive ? result : Range();
  const Range through = exclusive ? Range() : result;
  // One chain passes each element on once from each rank, but takes a segment for each rank to fill.
  const bool one_chain = has(WEFT_EXACT) && std::min(mine.length / limits(party).segment, most_segments) >= party.size;
  if (party.size <= group_size || one_chain) return scan_in_order(party, mine, before, through);

  // The last member of each full group gets the value of all operands up to its own.
  const int first = party.me / group_size * group_size;
  const Party ends = party.slice(group_size - 1, party.size / group_size, group_size);
  const Range total = exclusive && ends.me >= 0 ? draft_.scratch(mine.length) : through;
  scan_in_order(party.slice(first, std::min(group_size, party.size - first)), mine, before, total);
  if (ends.me >= 0) scan(ends, total, total, false);

  // It hands that to those in the next group that lack it.
  const int most_followers = exclusive ? group_size : group_size - 1;
  const auto led_by = [&](int end) { return party.slice(end, 1 + std::min(most_followers, party.size - 1 - end)); };
  const bool follows = first > 0 && (exclusive || ends.me < 0);
  for_each_segment(mine.length, limits(party).segment, [&](Part part) {
    if (ends.me >= 0) broadcast(led_by(party.me), 0, total[part]);
    if (!follows) return;
    const bool only_that = exclusive && party.me == first;
    const Range earlier = only_that ? result[part] : draft_.scratch(part.length);
    broadcast(led_by(first - 1), 0, earlier);
    if (!only_that) draft_.combine(result[part], earlier, result[part]);
  });
}

// Operands are combined from left to right: along a chain, or if they are short by each member for itself.
void Planner::scan_in_order(const Party& party, Range mine, Range exclusive, Range inclusive) {
  const bool direct = !has(WEFT_CROWDED) && mine.length <= limits(party).short_block;
  const bool passes_on = !direct && party.me + 1 < party.size;
  for_each_segment(mine.length, limits(party).segment, [&](Part part) {
    Range value = mine[part];
    for (int member = party.size - 1; direct && member > party.me; --member) draft_.send(party.peer(member), value);
    Range earlier;
    if (party.me > 0) {
      const Range wanted = (exclusive.length > 0 ? exclusive : inclusive)[part];
      earlier = combine_earlier(party, direct, wanted.overlaps(value) ? draft_.scratch(part.length) : wanted);
      if (inclusive.length > 0 || passes_on) {
        value = inclusive.length > 0 ? inclusive[part] : draft_.scratch(part.length);
        draft_.combine(value, earlier, mine[part]);
      }
    }
    if (passes_on) draft_.send(party.peer(party.me + 1), value);
    if (inclusive.length > 0) draft_.copy(inclusive[part], value);
    if (exclusive.length > 0 && party.me > 0) draft_.copy(exclusive[part], earlier);
  });
}

// Puts the value of the operands before this member's into `room`, and gives that.
Range Planner::combine_earlier(const Party& party, bool direct, Range room) {
  Range value;
  for (int member = direct ? 0 : party.me - 1; member < party.me; ++member) {
    const Range theirs = member + 1 == party.me ? room : draft_.scratch(room.length);
    draft_.receive(party.peer(member), theirs);
    if (value.length > 0) draft_.combine(theirs, value, theirs);
    value = theirs;
  }
  return value;
}

}  // namespace weft::classic
