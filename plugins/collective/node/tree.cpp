#include "plugins/collective/node/tree.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <iterator>

namespace weft::node {
namespace {

constexpr std::int32_t mixed = INT_MIN;

Terms merged(Terms left, const Terms& right) {
  left.insert(left.end(), right.begin(), right.end());
  left.push_back(merge);
  return left;
}

Terms left_fold(std::span<const Terms> values) {
  Terms sum = values.front();
  for (const Terms& value : values.subspan(1)) sum = merged(std::move(sum), value);
  return sum;
}

Terms scan_of(std::span<const Terms> values) {
  if (std::ssize(values) < scan_radix) return left_fold(values);
  std::vector<Terms> totals;
  for (; std::ssize(values) >= scan_radix; values = values.subspan(scan_radix)) {
    totals.push_back(left_fold(values.first(scan_radix)));
  }
  return values.empty() ? scan_of(totals) : merged(scan_of(totals), left_fold(values));
}

// Walks up the tree of a reduction, and cuts off the subtrees that their first ranks combine alone.
class Cutter {
 public:
  Cutter(int rank, std::span<const Seat> seats, int radix) : rank_(rank), seats_(seats), radix_(radix) {}

  Branch cut() {
    const int leaves = static_cast<int>(std::bit_floor(seats_.size()));
    pairs_ = static_cast<int>(seats_.size()) - leaves;
    branch_.terms = {rank_};
    Subtree whole = subtree(0, leaves);
    close(whole);
    std::ranges::copy_if(branch_.terms, std::back_inserter(branch_.children),
                         [&](int term) { return term != merge && term != rank_; });
    return std::move(branch_);
  }

 private:
  struct Subtree {
    int values() const { return static_cast<int>(terms.size() + 1) / 2; }

    Terms terms;
    Seat seat;  // `mixed` where its ranks differ
  };

  Subtree single(int rank) const { return {{rank}, seats_[rank]}; }

  Subtree subtree(int first_leaf, int leaves) {
    if (leaves > 1) {
      Subtree left = subtree(first_leaf, leaves / 2);
      return join(std::move(left), subtree(first_leaf + leaves / 2, leaves / 2));
    }
    return first_leaf < pairs_ ? join(single(2 * first_leaf), single(2 * first_leaf + 1)) : single(first_leaf + pairs_);
  }

  Subtree join(Subtree left, Subtree right) {
    const Seat seat{left.seat.cache == right.seat.cache ? left.seat.cache : mixed,
                    left.seat.memory == right.seat.memory ? left.seat.memory : mixed};
    for (Subtree* side : {&left, &right}) {
      // Another level is not worth sparing a single line its way.
      if (side->values() > 2 && (side->seat.cache != seat.cache || side->seat.memory != seat.memory)) close(*side);
    }
    if (left.values() + right.values() > radix_) {
      close(left);
      close(right);
    }
    return {merged(std::move(left.terms), right.terms), seat};
  }

  void close(Subtree& subtree) {
    const int first = subtree.terms.front();
    if (first == rank_) {
      branch_.terms.insert(branch_.terms.end(), subtree.terms.begin() + 1, subtree.terms.end());
    } else if (std::ranges::count(subtree.terms, rank_) > 0) {
      branch_.parent = first;
    }
    subtree.terms = {first};
  }

  int rank_;
  std::span<const Seat> seats_;
  int radix_;
  int pairs_ = 0;
  Branch branch_;
};

}  // namespace

Terms reduction_terms(int ranks) { return find_branch(0, std::vector<Seat>(ranks), ranks).terms; }

Terms scan_terms(int ranks) {
  std::vector<Terms> operands;
  operands.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) operands.push_back({rank});
  return scan_of(operands);
}

Branch find_branch(int rank, std::span<const Seat> seats, int radix) { return Cutter(rank, seats, radix).cut(); }

}  // namespace weft::node
