#include "kernel/communicator/duplicate.hpp"

#include "kernel/communicator/derive.hpp"
#include "kernel/request/operation.hpp"
#include "kernel/schedule/collectives.hpp"

namespace weft {
namespace {

Ref<Communicator> with_same_groups(Communicator& original, const ContextBlock& contexts) {
  auto whole = make<Communicator>(contexts, original.whole().rank(), &original.whole().group());
  if (!original.inter()) return whole;
  return make<Communicator>(std::move(whole), original.rank(), &original.group(), original.remote_group());
}

Result<> inherit(Communicator& copy, Communicator& original) {
  copy.set_error_handler(original.error_handler());
  copy.set_topology(original.topology());
  const Result<> copied = original.attributes().copy_to(original, copy.attributes());
  if (copied) return {};
  // The attributes that were copied are deleted again, and their callbacks need a handle.
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a callback's failure would replace the text
  const std::string reason = last_failure();
  WEFT_TRY(communicators.publish(copy));
  static_cast<void>(copy.attributes().clear(copy));
  copy.retire();
  return fail(copied.error().code, "{}", reason);
}

// Done at once, unless the original's block is exhausted. The copy then gets a fresh block by broadcast. Refilling the
// original instead would make its later children wait for this operation.
class Duplication : public Operation {
 public:
  Result<Ref<Communicator>> prepare(Communicator& original) {
    ContextBlock& parent_block = original.contexts();
    // As in next_contexts(). On a revoked original it fails at once.
    if (original.may_lose_members() || original.trouble.revoked) barrier_ = make_barrier(original.whole().team());
    if (parent_block.exhausted()) {
      Communicator& whole = original.whole();
      if (whole.rank() == Rank{0}) contexts_ = original.mint().mint_on(parent_block.next_lane());
      parent_block.skip_child();
      broadcast_ = WEFT_TRY(make_broadcast(whole.team(), &contexts_, sizeof contexts_, Rank{0}));
    } else {
      contexts_ = parent_block.take_child();
    }
    contexts_.edition = original.whole().team().bequeath();
    copy_ = with_same_groups(original, contexts_);
    return copy_;
  }

  Result<> start(Lane& lane) override {
    if (barrier_) WEFT_TRY(barrier_->start(lane));
    return broadcast_ ? broadcast_->start(lane) : Result<>{};
  }

  Progress advance(Lane& lane, Driver driver) override {
    const Progress arrival = barrier_ && !met_ ? barrier_->advance(lane, driver) : Progress::done;
    met_ = arrival == Progress::done;
    if (!broadcast_ || bound_) return arrival;
    const Progress progress = broadcast_->advance(lane, driver);
    bound_ = progress == Progress::done;
    if (bound_) copy_->bind(contexts_);
    if (met_) return progress;
    return progress == Progress::none ? arrival : Progress::some;
  }

  Result<> finish(Status& status) override {
    if (barrier_) WEFT_TRY(barrier_->finish(status));
    if (broadcast_) WEFT_TRY(broadcast_->finish(status));
    return contexts_.check();
  }

 private:
  ContextBlock contexts_;
  std::unique_ptr<Operation> barrier_;
  std::unique_ptr<Operation> broadcast_;
  bool met_ = false;
  bool bound_ = false;
  Ref<Communicator> copy_;
};

}  // namespace

Result<Ref<Communicator>> duplicate(Communicator& original) {
  Ref<Communicator> copy = with_same_groups(original, WEFT_TRY(next_contexts(original)));
  WEFT_TRY(inherit(*copy, original));
  return copy;
}

Result<PendingDuplicate> start_duplicate(Communicator& original) {
  auto duplication = std::make_unique<Duplication>();
  Ref<Communicator> copy = WEFT_TRY(duplication->prepare(original));
  WEFT_TRY(inherit(*copy, original));
  const Handle request = WEFT_TRY(launch(original, std::move(duplication)));
  return PendingDuplicate{std::move(copy), request};
}

}  // namespace weft
