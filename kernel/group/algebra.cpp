#include "kernel/group/algebra.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace weft {
namespace {

// Appends those members of `group` that `other` has, or those that it lacks.
void append_by_membership(Members& members, const Group& group, const Group& other, bool wanted) {
  for (int number = 0; number < group.members().run_count(); ++number) {
    const Run& run = group.members().run(number);
    for (int index = 0; index < run.size;) {
      const auto [place, alike] = other.index().find(run[index], run.stride);
      const int count = std::min(alike, run.size - index);
      if (place.has_value() == wanted) members.append(run[index], run.stride, count);
      index += count;
    }
  }
}

Members filter(const Group& group, const Group& other, bool wanted) {
  Members members;
  append_by_membership(members, group, other, wanted);
  return members;
}

bool contains(const Group& whole, const Group& part) {
  return &whole == &part || filter(part, whole, false).size() == 0;
}

// Ranks of a group: first, first + stride, ...
struct Slice {
  int last() const { return first + (size - 1) * stride; }

  int first;
  int stride;
  int size;
};

Result<Slice> slice_of(const Group& group, int rank) {
  WEFT_TRY(group.check(Rank{rank}));
  return Slice{rank, 1, 1};
}

// `last` itself need not be a rank of the group, if the range steps over it.
Result<Slice> slice_of(const Group& group, const RankRange& range) {
  const std::int64_t distance = std::int64_t{range.last} - range.first;
  if (range.stride == 0 || distance * range.stride < 0) {
    return fail(MPI_ERR_ARG, "a stride of {} does not lead from rank {} to rank {}", range.stride, range.first,
                range.last);
  }
  WEFT_TRY(group.check(Rank{range.first}));
  WEFT_TRY(group.check(Rank{static_cast<int>(range.last - distance % range.stride)}));
  const int size = static_cast<int>(distance / range.stride) + 1;
  return Slice{range.first, size > 1 ? range.stride : 1, size};
}

// The same ranks in rising order, in slices that each end before the next begins. Fails if a rank is there twice.
Result<std::vector<Slice>> in_order(std::vector<Slice> slices, int group_size) {
  for (Slice& slice : slices) {
    if (slice.stride < 0) slice = {slice.last(), -slice.stride, slice.size};
  }
  std::ranges::sort(slices, {}, &Slice::first);
  const auto overlap = [](const Slice& earlier, const Slice& later) { return later.first <= earlier.last(); };
  if (std::ranges::adjacent_find(slices, overlap) == slices.end()) return slices;

  std::vector<bool> chosen(group_size);
  for (const Slice& slice : slices) {
    for (int index = 0; index < slice.size; ++index) {
      const int rank = slice.first + index * slice.stride;
      if (chosen[rank]) return fail(MPI_ERR_RANK, "rank {} is given twice", rank);
      chosen[rank] = true;
    }
  }
  slices.clear();
  for (int rank = 0; rank < group_size; ++rank) {
    if (!chosen[rank]) continue;
    if (rank == 0 || !chosen[rank - 1]) slices.push_back({rank, 1, 0});
    ++slices.back().size;
  }
  return slices;
}

enum class Keep : bool { others, chosen };

Result<Ref<Group>> select(const Group& group, const auto& items, Keep keep) {
  std::vector<Slice> slices;
  slices.reserve(items.size());
  for (const auto& item : items) slices.push_back(WEFT_TRY(slice_of(group, item)));
  const std::vector<Slice> ordered = WEFT_TRY(in_order(slices, group.size()));

  Members members;
  const auto take = [&](int first, int stride, int size) { members.append(group.members(), first, stride, size); };
  if (keep == Keep::chosen) {
    for (const Slice& slice : slices) take(slice.first, slice.stride, slice.size);
  } else {
    int next = 0;
    for (const Slice& slice : ordered) {
      take(next, 1, slice.first - next);
      if (slice.stride == 2) take(slice.first + 1, 2, slice.size - 1);
      for (int gap = 0; slice.stride > 2 && gap < slice.size - 1; ++gap) {
        take(slice.first + gap * slice.stride + 1, 1, slice.stride - 1);
      }
      next = slice.last() + 1;
    }
    take(next, 1, group.size() - next);
  }
  return make_group(std::move(members), group.session());
}

}  // namespace

Result<Ref<Group>> include(const Group& group, std::span<const int> ranks) {
  return select(group, ranks, Keep::chosen);
}

Result<Ref<Group>> include(const Group& group, std::span<const RankRange> ranges) {
  return select(group, ranges, Keep::chosen);
}

Result<Ref<Group>> exclude(const Group& group, std::span<const int> ranks) {
  return select(group, ranks, Keep::others);
}

Result<Ref<Group>> exclude(const Group& group, std::span<const RankRange> ranges) {
  return select(group, ranges, Keep::others);
}

Ref<Group> in_session(Group& group, Session* session) {
  return group.session() == session ? &group : make_group(group.members(), session);
}

Ref<Group> front(Group& group, int size) {
  if (size == group.size()) return &group;
  Members members;
  members.append(group.members(), 0, 1, size);
  return make_group(std::move(members), group.session());
}

Ref<Group> unite(const Group& first, const Group& second) {
  Members members = first.members();
  append_by_membership(members, second, first, false);
  return make_group(std::move(members), (first.size() > 0 ? first : second).session());
}

Ref<Group> intersect(const Group& first, const Group& second) {
  return make_group(filter(first, second, true), first.session());
}

Ref<Group> subtract(const Group& first, const Group& second) {
  return make_group(filter(first, second, false), first.session());
}

Result<> check_subgroup(const Group& whole, const Group& part) {
  if (contains(whole, part)) return {};
  return fail(MPI_ERR_GROUP, "the group has a process that is not in the communicator");
}

int compare(const Group& first, const Group& second) {
  if (first.size() != second.size()) return MPI_UNEQUAL;
  if (first.members() == second.members()) return MPI_IDENT;
  return contains(first, second) ? MPI_SIMILAR : MPI_UNEQUAL;
}

}  // namespace weft
