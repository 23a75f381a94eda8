#include "kernel/group/group.hpp"

#include "kernel/control/job.hpp"

namespace weft {

constinit HandleTable<Group> groups;

std::optional<Rank> Group::rank_of(ProcessName process) const {
  const auto place = members_.run_count() <= 1 ? members_.run(0).place_of(process) : index().find(process).place;
  return place ? std::optional(Rank{*place}) : std::nullopt;
}

const MemberIndex& Group::index() const {
  std::call_once(indexed_, [this] { index_ = MemberIndex(members_); });
  return index_;
}

std::optional<Rank> Group::own_rank() const { return rank_of(joined_job()->self); }

const NodeMap* Group::node_map() const {
  std::call_once(mapped_, [this] {
    if (size() == 0) return;
    const auto map = make<NodeMap>(members_, *joined_job());
    if (map->distribution.node_count() > 1) node_map_ = map;
  });
  return node_map_.get();
}

Result<> Group::check(Rank rank) const {
  if (number(rank) >= 0 && number(rank) < size()) return {};
  return fail(MPI_ERR_RANK, "there is no rank {} in a group of {}", number(rank), size());
}

Group& empty_group() {
  static Group& empty = []() -> Group& {
    auto* group = new Group(Members{});
    groups.predefine(to_handle(MPI_GROUP_EMPTY), group);
    return *group;
  }();
  return empty;
}

Ref<Group> make_group(Members members, Session* session) {
  if (members.size() == 0) return &empty_group();
  return make<Group>(std::move(members), session);
}

}  // namespace weft
