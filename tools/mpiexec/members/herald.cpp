#include "tools/mpiexec/members/herald.hpp"

#include "tools/mpiexec/verdict.hpp"

namespace weft::launch {

Herald::Herald(Tree& tree, bool spawned) : tree_(tree), spawned_(spawned) {
  tree_.on<Weft__Agent__Notice>(weft__agent__notice__descriptor, [this](const auto& notice, int) { hear(notice); });
}

void Herald::add(const std::shared_ptr<Recipient>& listener, Audience audience) {
  listeners_.push_back({listener, audience});
  for (const Weft__Agent__Notice& notice : history_) tell(listeners_.back(), notice);
}

void Herald::announce(const Weft__Agent__Notice& notice) {
  if (hear(notice) && !tree_.is_root()) tree_.send(Tree::root, notice.base);
}

bool Herald::hear(const Weft__Agent__Notice& notice) {
  if (!heard_.emplace(notice.kind, notice.job, notice.rank, notice.context, notice.hearsay != 0).second) return false;
  // The copy outlives what the message points to.
  Weft__Agent__Notice kept = notice;
  kept.base = PROTOBUF_C_MESSAGE_INIT(&weft__agent__notice__descriptor);
  history_.push_back(kept);
  std::erase_if(listeners_, [](const Listener& listener) { return listener.recipient.expired(); });
  for (const Listener& listener : listeners_) tell(listener, kept);
  if (!tree_.is_root()) return true;
  tree_.broadcast(kept.base);
  tell_verdict(kept);
  return true;
}

void Herald::tell_verdict(const Weft__Agent__Notice& notice) {
  if (notice.kind == WEFT__AGENT__NOTICE__KIND__SURVIVAL) {
    report_failure(tree_, {}, WEFT__TREE__FAILURE__KIND__SURVIVAL);
  } else if (notice.kind == WEFT__AGENT__NOTICE__KIND__ABORT) {
    report_failure(tree_, {notice.status, spawned_ ? "" : "a job that was spawned from this one has aborted"});
  }
}

void Herald::tell(const Listener& listener, const Weft__Agent__Notice& notice) {
  const bool concerns_it =
      listener.audience == Audience::kin ? notice.hearsay == 0 : notice.kind <= WEFT__AGENT__NOTICE__KIND__REVOCATION;
  if (concerns_it) listener.recipient.lock()->send(notice.base);
}

}  // namespace weft::launch
