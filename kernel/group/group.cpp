#include "kernel/group/group.hpp"

#include <algorithm>
#include <unordered_map>

#include "kernel/control/job.hpp"

namespace weft {

constinit HandleTable<Group> groups;

void Members::append(ProcessName process) {
  if (size_ == 0) {
    first_ = process;
  } else if (strided()) {
    const int step = number(process.rank) - number((*this)[size_ - 1].rank);
    if (process.job == first_.job && step != 0 && (size_ == 1 || step == stride_)) {
      stride_ = step;
    } else {
      std::vector<ProcessName> listed(size_);
      for (int index = 0; index < size_; ++index) listed[index] = (*this)[index];
      listed_ = std::move(listed);
    }
  }
  if (!strided()) listed_.push_back(process);
  ++size_;
}

std::optional<Rank> Group::rank_of(ProcessName process) const {
  if (members_.strided()) {
    const int index = (number(process.rank) - number(members_[0].rank)) / members_.stride();
    if (index < 0 || index >= size() || members_[index] != process) return std::nullopt;
    return Rank{index};
  }
  const auto name = [this](Rank rank) { return member(rank); };
  std::call_once(indexed_, [&] {
    ranks_by_name_.resize(size());
    for (int index = 0; index < size(); ++index) ranks_by_name_[index] = Rank{index};
    std::ranges::sort(ranks_by_name_, {}, name);
  });
  const auto found = std::ranges::lower_bound(ranks_by_name_, process, {}, name);
  if (found == ranks_by_name_.end() || member(*found) != process) return std::nullopt;
  return *found;
}

std::optional<Rank> Group::own_rank() const { return rank_of(joined_job()->self); }

const NodeMap* Group::node_map() const {
  std::call_once(mapped_, [this] {
    const Ref<NodeMap> map(new NodeMap);
    std::unordered_map<int, std::int32_t> numbers;
    map->nodes.reserve(size());
    for (int index = 0; index < size(); ++index) {
      const int node = joined_job()->node_of(members_[index].rank);
      map->nodes.push_back(numbers.try_emplace(node, numbers.size()).first->second);
    }
    if (numbers.size() > 1) node_map_ = map;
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
