#include "kernel/messaging/posted_receives.hpp"

namespace weft {
namespace {

// Filing a receive and finding it again costs about as much as passing over this many, and it covers a 3-D halo.
constexpr int searched_in_queue = 6;

}  // namespace

void PostedReceives::withdraw(Request& receive) {
  file_queued();
  unfile(receive);
}

Request* PostedReceives::search(Envelope envelope) {
  if (Request* filed = take_filed(envelope)) return filed;
  Request* next = queued_.front();
  for (int searched = 0; next != nullptr && searched < searched_in_queue; ++searched, next = queued_.after(*next)) {
    if (!matches(next->envelope, envelope)) continue;
    queued_.remove(*next);
    return next;
  }
  if (next == nullptr) return nullptr;
  file_queued();
  return take_filed(envelope);
}

Request* PostedReceives::take_filed(Envelope envelope) {
  if (wild_total_ == 0) return filed_.take(envelope, exact);
  Request* found = filed_.size() == wild_total_ ? nullptr : filed_.find(envelope, exact);
  for (const Shape shape : wild_shapes) {
    if (wild_[shape] == 0) continue;
    Request* other = filed_.find(widen(envelope, shape), exact);
    if (other != nullptr && (found == nullptr || other->order < found->order)) found = other;
  }
  if (found != nullptr) unfile(*found);
  return found;
}

void PostedReceives::file_queued() {
  for (Request* receive = queued_.front(); receive != nullptr; receive = queued_.front()) {
    filed_.make_room(exact);  // first, so that running out of memory loses no receive
    queued_.remove(*receive);
    filed_.insert(*receive, receive->envelope, exact);
    receive->order = ++filings_;
    if (is_wild(receive->envelope)) [[unlikely]] {
      ++wild_[shape_of(receive->envelope)];
      ++wild_total_;
    }
  }
}

void PostedReceives::unfile(Request& receive) {
  filed_.remove(receive, exact);
  if (!is_wild(receive.envelope)) return;
  --wild_[shape_of(receive.envelope)];
  --wild_total_;
}

}  // namespace weft
