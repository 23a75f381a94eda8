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
  [[gnu::always_inline]] void post(Request& receive) {
    posted_.insert(receive, exact);
    receive.order = ++posts_;
    if (const Shape shape = shape_of(receive.envelope); shape != exact) [[unlikely]] {
      ++wild_[shape];
      ++wild_total_;
    }
  }

  [[gnu::always_inline]] void withdraw(Request& receive) {
    posted_.remove(receive, exact);
    if (const Shape shape = shape_of(receive.envelope); shape != exact) [[unlikely]] {
      --wild_[shape];
      --wild_total_;
    }
  }

  // The oldest receive that matches. It stays posted.
  [[gnu::always_inline]] Request* find_receive(const Envelope& envelope) {
    Request* found = posted_.find(envelope, exact);
    return wild_total_ == 0 ? found : find_older_wildcard(envelope, found);
  }

  void keep(Message& message);
  void remove(Message& message);

  // The oldest message that matches. It stays kept.
  [[gnu::always_inline]] Message* find_message(const Envelope& pattern) {
    if (kept_[exact].size() == 0) return nullptr;
    return shape_of(pattern) == exact ? kept_[exact].find(pattern, exact) : find_by_wildcard(pattern);
  }

  Message* find_sent_by(const Envelope& envelope, const Channel& channel, Handle sender);

  template <class Visit>
  void for_each_message(Visit visit) {
    kept_[anything].for_each(anything, visit);
  }

 private:
  Request* find_older_wildcard(const Envelope& envelope, Request* found);
  Message* find_by_wildcard(const Envelope& pattern);

  MatchTable<Request> posted_;
  std::uint64_t posts_ = 0;
  std::size_t wild_total_ = 0;
  std::array<std::size_t, shape_count> wild_{};
  std::array<MatchTable<Message>, shape_count> kept_;
  // The table for `anything` holds each context's order of arrival, from which the other two are built on demand.
  bool by_tag_ = false;
  bool by_source_ = false;
};

}  // namespace weft
