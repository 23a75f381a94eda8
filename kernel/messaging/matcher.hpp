// Matcher pairs messages with receives in the order that MPI asks for, at a cost that does not depend on depth.
#pragma once

#include <array>
#include <cstdint>

#include "kernel/messaging/match_table.hpp"
#include "kernel/messaging/message.hpp"
#include "kernel/request/request.hpp"

namespace weft {

// A receive is filed once, under its pattern, and a message looks under each pattern that would match it. A message
// is filed under each shape of pattern that has been asked for. Contexts need not exist yet.
class Matcher {
 public:
  // `pattern` is the receive's envelope.
  [[gnu::always_inline]] void post(Request& receive, Envelope pattern) {
    posted_.insert(receive, pattern, exact);
    receive.order = ++posts_;
    if (is_wild(pattern)) [[unlikely]] {
      ++wild_[shape_of(pattern)];
      ++wild_total_;
    }
  }

  bool empty() const { return posted_.size() == 0 && kept_[exact].size() == 0; }
  void withdraw(Request& receive);

  // Withdraws the oldest receive that matches. Null if there is none.
  [[gnu::always_inline]] Request* take_receive(Envelope envelope) {
    return wild_total_ == 0 ? posted_.take(envelope, exact) : take_with_wildcards(envelope);
  }

  // The same, but only if no wildcard is posted and `suits` says so of that receive.
  template <class Suits>
  [[gnu::always_inline]] Request* take_exact(Envelope envelope, Suits suits) {
    return wild_total_ == 0 ? posted_.take(envelope, exact, suits) : nullptr;
  }

  void keep(Message& message);
  void remove(Message& message);

  // The oldest message that matches. It stays kept.
  [[gnu::always_inline]] Message* find_message(Envelope pattern) {
    if (kept_[exact].size() == 0) return nullptr;
    return is_wild(pattern) ? find_by_wildcard(pattern) : kept_[exact].find(pattern, exact);
  }

  Message* find_sent_by(Envelope envelope, const Channel& channel, Handle sender);

  template <class Visit>
  void for_each_receive(Visit visit) {
    if (posted_.size() > 0) posted_.for_each(exact, visit);
  }

  // Each context's are visited oldest first.
  template <class Visit>
  void for_each_message(Visit visit) {
    kept_[anything].for_each(anything, visit);
    for (Message* next = arrivals_.front(); next != nullptr; next = arrivals_.after(*next, anything)) visit(*next);
  }

 private:
  Request* take_with_wildcards(Envelope envelope);
  Message* find_by_wildcard(Envelope pattern);

  MatchTable<Request> posted_;
  std::uint64_t posts_ = 0;
  std::size_t wild_total_ = 0;
  std::array<std::size_t, shape_count> wild_{};
  std::array<MatchTable<Message>, shape_count> kept_;
  unsigned wild_tables_ = 0;  // a bit for each shape with wildcards whose table is in use
  Queue<Message> arrivals_;   // all messages, oldest first, until the table for `anything` takes over their strand
};

}  // namespace weft
