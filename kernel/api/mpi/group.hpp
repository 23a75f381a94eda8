// The entry points for groups.
#pragma once

#include <span>

#include "kernel/group/group.hpp"

namespace weft::mpi {

Result<int> group_size(const Group& group);
Result<int> group_rank(const Group& group);
Result<> group_translate_ranks(const Group& from, std::span<const int> ranks, const Group& to,
                               std::span<int> translated);
Result<int> group_compare(const Group& first, const Group& second);

Result<Ref<Group>> group_union(const Group& first, const Group& second);
Result<Ref<Group>> group_intersection(const Group& first, const Group& second);
Result<Ref<Group>> group_difference(const Group& first, const Group& second);
Result<Ref<Group>> group_incl(const Group& group, std::span<const int> ranks);
Result<Ref<Group>> group_excl(const Group& group, std::span<const int> ranks);
Result<Ref<Group>> group_range_incl(const Group& group, std::span<int[3]> ranges);
Result<Ref<Group>> group_range_excl(const Group& group, std::span<int[3]> ranges);

Result<> group_free(const Group& group);

}  // namespace weft::mpi
