#include "kernel/recovery/shrink.hpp"

#include "kernel/group/algebra.hpp"
#include "kernel/recovery/agreement.hpp"

namespace weft {
namespace {

class Shrinking final : public Agreement {
 public:
  explicit Shrinking(Communicator& communicator, Ref<Communicator> placeholder = nullptr)
      : Agreement(communicator, 0), placeholder_(std::move(placeholder)) {}

  Result<> finish(Status& status) override {
    WEFT_TRY(Agreement::finish(status));
    survivors = WEFT_TRY(gather_survivors());
    survivors->set_error_handler(communicator().error_handler());
    if (placeholder_ && placeholder_->handle() != Handle::none) communicators.substitute(*placeholder_, *survivors);
    return {};
  }

  Ref<Communicator> survivors;

 private:
  // The members' copies of the old block may differ by now.
  void complete(Ballot& decision) override { decision.contexts = communicator().mint().mint(); }

  Result<Ref<Communicator>> gather_survivors() const {
    Communicator& former = communicator();
    const ContextBlock& contexts = decision().contexts;
    WEFT_TRY(contexts.check());
    std::vector<int> failed;
    for (const auto& [rank, acknowledged] : decision().failed) failed.push_back(rank);
    const Ref<Group> alive = WEFT_TRY(exclude(former.whole().group(), failed));
    const Ref<Group> local = former.inter() ? intersect(former.group(), *alive) : alive;
    const std::optional<Rank> rank = local->own_rank();
    if (!rank) return fail(MPIX_ERR_PROC_FAILED, "the others have lost their links to this rank, and left it out");
    if (!former.inter()) return make<Communicator>(contexts, *rank, local);
    const Ref<Group> remote = intersect(former.peers(), *alive);
    if (remote->size() == 0) return fail(MPIX_ERR_PROC_FAILED, "all ranks of the remote group have failed");
    return make_intercommunicator(contexts, *rank, local, remote);
  }

  Ref<Communicator> placeholder_;
};

}  // namespace

Result<Ref<Communicator>> shrink(Communicator& communicator) {
  Shrinking shrinking(communicator);
  WEFT_TRY(run(communicator, shrinking));
  return shrinking.survivors;
}

Result<PendingDuplicate> start_shrink(Communicator& communicator) {
  auto placeholder = make<Communicator>(ContextBlock(), communicator.rank(), &communicator.group());
  const Handle request = WEFT_TRY(launch(communicator, std::make_unique<Shrinking>(communicator, placeholder)));
  return PendingDuplicate{std::move(placeholder), request};
}

}  // namespace weft
