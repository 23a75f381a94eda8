#include "kernel/messaging/matcher.hpp"

namespace weft {
namespace {

constexpr Shape wild_shapes[] = {from_any_source, with_any_tag, anything};

constexpr unsigned bit(Shape shape) { return 1U << shape; }

}  // namespace

void Matcher::withdraw(Request& receive) {
  posted_.remove(receive, exact);
  if (!is_wild(receive.envelope)) return;
  --wild_[shape_of(receive.envelope)];
  --wild_total_;
}

Request* Matcher::take_with_wildcards(Envelope envelope) {
  Request* found = posted_.size() == wild_total_ ? nullptr : posted_.find(envelope, exact);
  for (const Shape shape : wild_shapes) {
    if (wild_[shape] == 0) continue;
    Request* other = posted_.find(widen(envelope, shape), exact);
    if (other != nullptr && (found == nullptr || other->order < found->order)) found = other;
  }
  if (found != nullptr) withdraw(*found);
  return found;
}

void Matcher::keep(Message& message) {
  kept_[exact].insert(message, message.envelope, exact);
  if ((wild_tables_ & bit(anything)) == 0) arrivals_.push(message, anything);
  if (wild_tables_ == 0) return;
  for (const Shape shape : wild_shapes) {
    if ((wild_tables_ & bit(shape)) != 0) kept_[shape].insert(message, message.envelope, shape);
  }
}

void Matcher::remove(Message& message) {
  kept_[exact].remove(message, exact);
  if ((wild_tables_ & bit(anything)) == 0) arrivals_.remove(message, anything);
  if (wild_tables_ == 0) return;
  for (const Shape shape : wild_shapes) {
    if ((wild_tables_ & bit(shape)) != 0) kept_[shape].remove(message, shape);
  }
}

Message* Matcher::find_by_wildcard(Envelope pattern) {
  const Shape shape = shape_of(pattern);
  if ((wild_tables_ & bit(shape)) == 0) {
    const auto file = [&](Message& message) { kept_[shape].insert(message, message.envelope, shape); };
    if (shape == anything) {
      while (Message* message = arrivals_.pop(anything)) file(*message);
    } else {
      for_each_message(file);
    }
    wild_tables_ |= bit(shape);
  }
  return kept_[shape].find(pattern, shape);
}

Message* Matcher::find_sent_by(Envelope envelope, const Channel& channel, Handle sender) {
  return kept_[exact].find_from_both_ends(
      envelope, exact, [&](const Message& message) { return message.channel == &channel && message.sender == sender; });
}

}  // namespace weft
