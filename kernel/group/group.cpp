#include "kernel/group/group.hpp"

#include <algorithm>
#include <array>

#include "kernel/control/job.hpp"

namespace weft {
namespace {

// Plans are cached by the identity of a map, so a program that makes like groups over and over should get the same one.
Ref<const NodeMap> one_like(const Ref<const NodeMap>& map) {
  static constinit std::mutex mutex;
  static auto& recent = *new std::array<Ref<const NodeMap>, 8>;
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find_if(recent, [&](const auto& known) { return known && known->is_like(*map); });
  if (found != recent.end()) return *found;
  std::shift_right(recent.begin(), recent.end(), 1);
  return recent.front() = map;
}

}  // namespace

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
    if (map->distribution.node_count() > 1) node_map_ = one_like(map);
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
