// KeptMessages finds the oldest early message that matches a pattern, at a cost that does not depend on how many wait.
#pragma once

#include <array>

#include "kernel/messaging/match_table.hpp"
#include "kernel/messaging/message.hpp"

namespace weft {

// A message is filed under each shape of pattern that has been asked for. Contexts need not exist yet.
class KeptMessages {
 public:
  bool empty() const { return tables_[exact].size() == 0; }

  [[gnu::always_inline]] void keep(Message& message) {
    tables_[exact].insert(message, message.envelope, exact);
    if (wild_tables_ == 0) [[likely]] {
      arrivals_.push(message, anything);
    } else {
      keep_for_wildcards(message);
    }
  }

  [[gnu::always_inline]] void remove(Message& message) {
    tables_[exact].remove(message, exact);
    if (wild_tables_ == 0) [[likely]] {
      arrivals_.remove(message, anything);
    } else {
      remove_for_wildcards(message);
    }
  }

  // The oldest message that matches. It stays kept.
  [[gnu::always_inline]] Message* find(Envelope pattern) {
    if (empty()) return nullptr;
    return is_wild(pattern) ? find_by_wildcard(pattern) : find_exact(pattern);
  }
  [[gnu::always_inline]] Message* find_exact(Envelope envelope) { return tables_[exact].find(envelope, exact); }

  Message* find_sent_by(Envelope envelope, const Channel& channel, Handle sender);

  // Each context's are visited oldest first.
  template <class Visit>
  void for_each(Visit visit) {
    tables_[anything].for_each(anything, visit);
    for (Message* next = arrivals_.front(); next != nullptr; next = arrivals_.after(*next, anything)) visit(*next);
  }

 private:
  void keep_for_wildcards(Message& message);
  void remove_for_wildcards(Message& message);
  Message* find_by_wildcard(Envelope pattern);

  std::array<MatchTable<Message>, shape_count> tables_;
  unsigned wild_tables_ = 0;  // a bit for each shape with wildcards whose table is in use
  Queue<Message> arrivals_;   // all messages, oldest first, until the table for `anything` takes over their strand
};

}  // namespace weft
