#include "kernel/api/mpi/group.hpp"

#include <vector>

#include "kernel/group/algebra.hpp"

namespace weft::mpi {
namespace {

constexpr Rank undefined{MPI_UNDEFINED};

std::vector<RankRange> to_ranges(std::span<int[3]> triples) {
  std::vector<RankRange> ranges;
  for (const auto& [first, last, stride] : triples) ranges.push_back({first, last, stride});
  return ranges;
}

}  // namespace

Result<int> group_size(const Group& group) { return group.size(); }

Result<int> group_rank(const Group& group) { return number(group.own_rank().value_or(undefined)); }

Result<> group_translate_ranks(const Group& from, std::span<const int> ranks, const Group& to,
                               std::span<int> translated) {
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    Rank rank{ranks[index]};
    if (rank != no_process) {
      WEFT_TRY(from.check(rank));
      rank = to.rank_of(from.member(rank)).value_or(undefined);
    }
    translated[index] = number(rank);
  }
  return {};
}

Result<int> group_compare(const Group& first, const Group& second) { return compare(first, second); }

Result<Ref<Group>> group_union(const Group& first, const Group& second) { return unite(first, second); }

Result<Ref<Group>> group_intersection(const Group& first, const Group& second) { return intersect(first, second); }

Result<Ref<Group>> group_difference(const Group& first, const Group& second) { return subtract(first, second); }

Result<Ref<Group>> group_incl(const Group& group, std::span<const int> ranks) { return include(group, ranks); }

Result<Ref<Group>> group_excl(const Group& group, std::span<const int> ranks) { return exclude(group, ranks); }

Result<Ref<Group>> group_range_incl(const Group& group, std::span<int[3]> ranges) {
  return include(group, to_ranges(ranges));
}

Result<Ref<Group>> group_range_excl(const Group& group, std::span<int[3]> ranges) {
  return exclude(group, to_ranges(ranges));
}

// MPI_GROUP_EMPTY may be freed too, since the constructors give it.
Result<> group_free(const Group& /*group*/) { return {}; }

}  // namespace weft::mpi
