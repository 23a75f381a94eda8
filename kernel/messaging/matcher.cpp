#include "kernel/messaging/matcher.hpp"

#include <utility>

namespace weft {

void Matcher::keep(Message& message) {
  kept_[exact].insert(message, exact);
  kept_[anything].insert(message, anything);
  if (by_tag_) kept_[from_any_source].insert(message, from_any_source);
  if (by_source_) kept_[with_any_tag].insert(message, with_any_tag);
}

void Matcher::remove(Message& message) {
  kept_[exact].remove(message, exact);
  kept_[anything].remove(message, anything);
  if (by_tag_) kept_[from_any_source].remove(message, from_any_source);
  if (by_source_) kept_[with_any_tag].remove(message, with_any_tag);
}

Request* Matcher::find_older_wildcard(const Envelope& envelope, Request* found) {
  for (const Shape shape : {from_any_source, with_any_tag, anything}) {
    if (wild_[shape] == 0) continue;
    Request* other = posted_.find(widen(envelope, shape), exact);
    if (other != nullptr && (found == nullptr || other->order < found->order)) found = other;
  }
  return found;
}

Message* Matcher::find_by_wildcard(const Envelope& pattern) {
  const Shape shape = shape_of(pattern);
  if (shape != anything && !std::exchange(shape == from_any_source ? by_tag_ : by_source_, true)) {
    for_each_message([&](Message& message) { kept_[shape].insert(message, shape); });
  }
  return kept_[shape].find(pattern, shape);
}

Message* Matcher::find_sent_by(const Envelope& envelope, const Channel& channel, Handle sender) {
  return kept_[exact].find(
      envelope, exact, [&](const Message& message) { return message.channel == &channel && message.sender == sender; });
}

}  // namespace weft
