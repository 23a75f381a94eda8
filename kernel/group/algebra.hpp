// Makes groups from groups. An operation's time follows the runs of its operands and of its result. Only where runs of
// unrelated strides meet does it look at each member.
#pragma once

#include <span>

#include "kernel/group/group.hpp"
#include "kernel/group/rank_range.hpp"

namespace weft {

// These four fail if a rank is not one of the group's, or is given twice.
Result<Ref<Group>> include(const Group& group, std::span<const int> ranks);
Result<Ref<Group>> include(const Group& group, std::span<const RankRange> ranges);
Result<Ref<Group>> exclude(const Group& group, std::span<const int> ranks);
Result<Ref<Group>> exclude(const Group& group, std::span<const RankRange> ranges);

// The same members, as a group of `session`.
Ref<Group> in_session(Group& group, Session* session);
// The first `size` members.
Ref<Group> front(Group& group, int size);

// Members keep the order of `first`; those that only `second` has follow in its order.
Ref<Group> unite(const Group& first, const Group& second);
Ref<Group> intersect(const Group& first, const Group& second);
Ref<Group> subtract(const Group& first, const Group& second);

// Fails with MPI_ERR_GROUP if `part` has a member that the group of a communicator lacks.
Result<> check_subgroup(const Group& whole, const Group& part);
// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const Group& first, const Group& second);

}  // namespace weft
