// PostedReceives finds the oldest receive that matches a message, at a cost that does not depend on how many wait.
#pragma once

#include <array>
#include <cstdint>

#include "kernel/messaging/match_table.hpp"
#include "kernel/request/request.hpp"

namespace weft {

// Messages mostly come in the order of their receives, so a receive starts out in a plain queue. When a message is not
// for one of the first few, the whole queue is filed in a table, each receive once under its pattern, and the message
// looks under each pattern that would match it. All that are filed are therefore older than all that are queued.
class PostedReceives {
 public:
  // The receive's envelope is its pattern.
  [[gnu::always_inline]] void post(Request& receive) { queued_.push(receive); }
  void withdraw(Request& receive);
  bool empty() const { return queued_.empty() && filed_.size() == 0; }

  // Withdraws the oldest receive that matches. Null if there is none.
  [[gnu::always_inline]] Request* take(Envelope envelope) {
    Request* receive = take_at_once(envelope, [](const Request& /*receive*/) { return true; });
    return receive != nullptr || surely_none_for(envelope) ? receive : search(envelope);
  }

  // The same, but only if finding it takes no call and `suits` says so of that receive.
  template <class Suits>
  [[gnu::always_inline]] Request* take_at_once(Envelope envelope, Suits suits) {
    if (filed_.size() > 0) return wild_total_ == 0 ? filed_.take(envelope, exact, suits) : nullptr;
    Request* first = queued_.front();
    if (first == nullptr || !matches(first->envelope, envelope) || !suits(*first)) return nullptr;
    queued_.remove(*first);
    return first;
  }

  // False may also mean that it would take a search to tell.
  [[gnu::always_inline]] bool surely_none_for(Envelope envelope) const {
    const Request* first = queued_.front();
    return filed_.size() == 0 &&
           (first == nullptr || (queued_.after(*first) == nullptr && !matches(first->envelope, envelope)));
  }

  template <class Visit>
  void for_each(Visit visit) {
    file_queued();
    if (filed_.size() > 0) filed_.for_each(exact, visit);
  }

 private:
  Request* search(Envelope envelope);
  Request* take_filed(Envelope envelope);
  void file_queued();
  void unfile(Request& receive);

  Queue<Request> queued_;
  MatchTable<Request> filed_;
  std::size_t wild_total_ = 0;  // this and the next count filed receives
  std::array<std::size_t, shape_count> wild_{};
  std::uint64_t filings_ = 0;
};

}  // namespace weft
