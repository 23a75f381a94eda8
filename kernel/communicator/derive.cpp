#include "kernel/communicator/derive.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "kernel/group/algebra.hpp"
#include "kernel/schedule/collectives.hpp"

namespace weft {
namespace {

// A small split takes a few hundred nanoseconds, in which an allocation shows.
template <class T>
using PerRank = boost::container::small_vector<T, 64>;

Ref<Communicator> with_handler_of(const Communicator& parent, Ref<Communicator> child) {
  child->set_error_handler(parent.error_handler());
  return child;
}

// The members of `group` that chose `colour`, by key and then by their old rank.
struct Part {
  Part(const Group& group, std::span<const Choice> choices, int colour) : group(group) {
    for (int rank = 0; rank < group.size(); ++rank) {
      if (choices[rank].colour == colour) keyed.emplace_back(choices[rank].key, Rank{rank});
    }
    std::ranges::sort(keyed);
  }

  Rank new_rank(Rank old_rank) const {
    const auto place = std::ranges::find(keyed, old_rank, &std::pair<int, Rank>::second);
    return Rank{static_cast<int>(place - keyed.begin())};
  }

  Ref<Group> to_group() const {
    Members members;
    for (const auto& [key, rank] : keyed) members.append(group.member(rank));
    return make_group(std::move(members), group.session());
  }

  const Group& group;
  PerRank<std::pair<int, Rank>> keyed;
};

}  // namespace

Result<ContextBlock> next_contexts(Communicator& parent) {
  // Otherwise a rank could get a child that others, on their way to recovery, never make.
  if (parent.trouble.doomed()) return parent.trouble.explain();
  if (parent.may_lose_members()) WEFT_TRY(barrier(parent.whole().team()));
  ContextBlock& contexts = parent.contexts();
  if (contexts.exhausted()) [[unlikely]] {
    Communicator& whole = parent.whole();
    ContextBlock fresh;
    if (whole.rank() == Rank{0}) fresh = parent.mint().mint_refill(contexts);
    WEFT_TRY(broadcast(whole.team(), &fresh, sizeof fresh, Rank{0}));
    WEFT_TRY(fresh.check());
    contexts.refill(fresh);
  }
  ContextBlock child = contexts.take_child();
  child.edition = parent.whole().team().bequeath();
  return child;
}

Result<Ref<Communicator>> derive(Communicator& parent, Group& group) {
  const ContextBlock contexts = WEFT_TRY(next_contexts(parent));
  const std::optional<Rank> rank = group.own_rank();
  if (!rank) return Ref<Communicator>{};
  return with_handler_of(parent, make<Communicator>(contexts, *rank, in_session(group, parent.session())));
}

Result<Ref<Communicator>> create(Communicator& parent, Group& group) {
  WEFT_TRY(check_subgroup(parent.group(), group));
  if (!parent.inter()) return derive(parent, group);
  const std::optional<Rank> rank = group.own_rank();
  return split(parent, rank ? Choice{0, number(*rank)} : Choice{MPI_UNDEFINED, 0});
}

Result<Ref<Communicator>> split(Communicator& parent, Choice choice) {
  Communicator& whole = parent.whole();
  PerRank<Choice> choices(whole.size());
  WEFT_TRY(allgather(whole.team(), &choice, choices.data(), sizeof choice));
  return split(parent, std::span<const Choice>(choices.data(), choices.size()));
}

Result<Ref<Communicator>> split(Communicator& parent, std::span<const Choice> choices) {
  const ContextBlock contexts = WEFT_TRY(next_contexts(parent));
  const int colour = choices[number(parent.whole().rank())].colour;
  if (colour == MPI_UNDEFINED) return Ref<Communicator>{};

  const bool first = parent.comes_first();
  const Part local(parent.group(), first ? choices : choices.last(parent.size()), colour);
  const Rank rank = local.new_rank(parent.rank());
  if (!parent.inter()) return with_handler_of(parent, make<Communicator>(contexts, rank, local.to_group()));

  const Part remote(parent.peers(), first ? choices.subspan(parent.size()) : choices, colour);
  if (remote.keyed.empty()) return Ref<Communicator>{};
  return with_handler_of(parent, make_intercommunicator(contexts, rank, local.to_group(), remote.to_group()));
}

Result<Ref<Communicator>> merge(Communicator& intercommunicator, bool high) {
  const Ref<Communicator> merged = WEFT_TRY(split(intercommunicator.whole(), Choice{0, high ? 1 : 0}));
  return with_handler_of(intercommunicator, merged);
}

}  // namespace weft
