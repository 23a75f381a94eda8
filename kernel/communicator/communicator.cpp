#include "kernel/communicator/communicator.hpp"

#include "kernel/control/job.hpp"
#include "kernel/group/algebra.hpp"

namespace weft {

constinit HandleTable<Communicator> communicators;

Communicator::Communicator(const ContextBlock& contexts, Rank rank, Ref<Group> group)
    : Endpoint(contexts.own(), rank, group),
      group_(std::move(group)),
      team_(*this, contexts.edition),
      contexts_(contexts) {}

Communicator::Communicator(Ref<Communicator> whole, Rank rank, Ref<Group> group, Ref<Group> remote_group)
    : Endpoint(two_group_twin(whole->context()), rank, remote_group),
      group_(std::move(group)),
      remote_group_(std::move(remote_group)),
      whole_(std::move(whole)),
      team_(*this, *group_, whole_->team().edition()) {}

void Communicator::bind(const ContextBlock& contexts) {
  whole().contexts_ = contexts;
  whole().rebind(contexts.own());
  if (inter()) rebind(two_group_twin(contexts.own()));
  whole().team_.rename();
  team_.rename();
}

bool Communicator::may_lose_members() { return joined_job()->tolerant || !whole().group().guests().empty(); }

void Communicator::close_endpoints() {
  if (inter()) whole_->close();
  close();
}

Result<> Communicator::free() {
  if (predefined())
    return fail(MPI_ERR_COMM, "MPI_COMM_WORLD and MPI_COMM_SELF cannot be freed; MPI_Finalize ends them");
  WEFT_TRY(attributes_.clear(*this));
  close_endpoints();
  return {};
}

void Communicator::retire() {
  close_endpoints();
  if (predefined()) {
    communicators.predefine(handle(), nullptr);
  } else {
    communicators.withdraw(*this);
  }
}

Result<> Communicator::check_intra() const {
  if (!inter()) return {};
  return fail(MPI_ERR_COMM, "this call needs an intracommunicator, but was given an intercommunicator");
}

Result<> Communicator::check_inter() const {
  if (inter()) return {};
  return fail(MPI_ERR_COMM, "this call needs an intercommunicator, but was given an intracommunicator");
}

Ref<Communicator> make_intercommunicator(const ContextBlock& contexts, Rank rank, Ref<Group> group,
                                         Ref<Group> remote_group) {
  const bool first = group->member(Rank{0}) < remote_group->member(Rank{0});
  auto whole =
      first ? make<Communicator>(contexts, rank, unite(*group, *remote_group))
            : make<Communicator>(contexts, Rank{remote_group->size() + number(rank)}, unite(*remote_group, *group));
  return make<Communicator>(std::move(whole), rank, std::move(group), std::move(remote_group));
}

void retire_communicators_of(const Session* session) {
  for (const Ref<Communicator>& communicator : communicators.published()) {
    if (communicator->session() == session) communicator->retire();
  }
}

}  // namespace weft
