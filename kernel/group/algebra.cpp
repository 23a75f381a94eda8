#include "kernel/group/algebra.hpp"

#include <cstdint>
#include <vector>

namespace weft {
namespace {

// Appends the members of `group` at the ranks that `wanted` accepts.
void append_if(Members& members, const Group& group, auto wanted) {
  for (int rank = 0; rank < group.size(); ++rank) {
    if (wanted(Rank{rank})) members.append(group.member(Rank{rank}));
  }
}

Ref<Group> filter(const Group& group, auto wanted) {
  Members members;
  append_if(members, group, wanted);
  return make_group(std::move(members), group.session());
}

// Some distinct ranks of a group, in the order given.
class Selection {
 public:
  explicit Selection(const Group& group) : group_(&group), chosen_(group.size()) {}

  Result<> add(int rank) {
    WEFT_TRY(group_->check(Rank{rank}));
    if (chosen_[rank]) return fail(MPI_ERR_RANK, "rank {} is given twice", rank);
    chosen_[rank] = true;
    members_.append(group_->member(Rank{rank}));
    return {};
  }

  Result<> add(const RankRange& range) {
    const int length = WEFT_TRY(length_of(*group_, range));
    for (int index = 0; index < length; ++index) WEFT_TRY(add(range.first + index * range.stride));
    return {};
  }

  // `last` itself need not be a rank of the group, if the range steps over it.
  static Result<int> length_of(const Group& group, const RankRange& range) {
    const std::int64_t distance = std::int64_t{range.last} - range.first;
    if (range.stride == 0 || distance * range.stride < 0) {
      return fail(MPI_ERR_ARG, "a stride of {} does not lead from rank {} to rank {}", range.stride, range.first,
                  range.last);
    }
    WEFT_TRY(group.check(Rank{range.first}));
    WEFT_TRY(group.check(Rank{static_cast<int>(range.last - distance % range.stride)}));
    return static_cast<int>(distance / range.stride) + 1;
  }

  Ref<Group> included() { return make_group(std::move(members_), group_->session()); }
  Ref<Group> excluded() {
    return filter(*group_, [this](Rank rank) { return !chosen_[number(rank)]; });
  }

 private:
  const Group* group_;
  std::vector<bool> chosen_;
  Members members_;
};

Result<Ref<Group>> select(const Group& group, const auto& items, Ref<Group> (Selection::*outcome)()) {
  Selection selection(group);
  for (const auto& item : items) WEFT_TRY(selection.add(item));
  return (selection.*outcome)();
}

// Takes constant time if the group is strided.
Ref<Group> slice(const Group& group, int first, int stride, int size) {
  const Members& all = group.members();
  Members members;
  if (all.strided() && size > 1) {
    members = Members(all[first], all.stride() * stride, size);
  } else {
    for (int index = 0; index < size; ++index) members.append(all[first + index * stride]);
  }
  return make_group(std::move(members), group.session());
}

bool contains(const Group& whole, const Group& part) {
  if (&whole == &part) return true;
  for (int rank = 0; rank < part.size(); ++rank) {
    if (!whole.rank_of(part.member(Rank{rank}))) return false;
  }
  return true;
}

}  // namespace

Result<Ref<Group>> include(const Group& group, std::span<const int> ranks) {
  return select(group, ranks, &Selection::included);
}

Result<Ref<Group>> include(const Group& group, std::span<const RankRange> ranges) {
  if (ranges.size() != 1) return select(group, ranges, &Selection::included);
  const int length = WEFT_TRY(Selection::length_of(group, ranges[0]));
  return slice(group, ranges[0].first, ranges[0].stride, length);
}

Result<Ref<Group>> exclude(const Group& group, std::span<const int> ranks) {
  return select(group, ranks, &Selection::excluded);
}

Result<Ref<Group>> exclude(const Group& group, std::span<const RankRange> ranges) {
  return select(group, ranges, &Selection::excluded);
}

Ref<Group> in_session(Group& group, Session* session) {
  return group.session() == session ? &group : make_group(group.members(), session);
}

Ref<Group> front(Group& group, int size) { return size == group.size() ? &group : slice(group, 0, 1, size); }

Ref<Group> unite(const Group& first, const Group& second) {
  Members members = first.members();
  append_if(members, second, [&](Rank rank) { return !first.rank_of(second.member(rank)); });
  return make_group(std::move(members), (first.size() > 0 ? first : second).session());
}

Ref<Group> intersect(const Group& first, const Group& second) {
  return filter(first, [&](Rank rank) { return second.rank_of(first.member(rank)).has_value(); });
}

Ref<Group> subtract(const Group& first, const Group& second) {
  return filter(first, [&](Rank rank) { return !second.rank_of(first.member(rank)); });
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
