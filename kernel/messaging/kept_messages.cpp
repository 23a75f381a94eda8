#include "kernel/messaging/kept_messages.hpp"

namespace weft {
namespace {

constexpr unsigned bit(Shape shape) { return 1U << shape; }

}  // namespace

void KeptMessages::keep_for_wildcards(Message& message) {
  if ((wild_tables_ & bit(anything)) == 0) arrivals_.push(message, anything);
  for (const Shape shape : wild_shapes) {
    if ((wild_tables_ & bit(shape)) != 0) tables_[shape].insert(message, message.envelope, shape);
  }
}

void KeptMessages::remove_for_wildcards(Message& message) {
  if ((wild_tables_ & bit(anything)) == 0) arrivals_.remove(message, anything);
  for (const Shape shape : wild_shapes) {
    if ((wild_tables_ & bit(shape)) != 0) tables_[shape].remove(message, shape);
  }
}

Message* KeptMessages::find_by_wildcard(Envelope pattern) {
  const Shape shape = shape_of(pattern);
  if ((wild_tables_ & bit(shape)) == 0) {
    const auto file = [&](Message& message) { tables_[shape].insert(message, message.envelope, shape); };
    if (shape == anything) {
      while (Message* message = arrivals_.pop(anything)) file(*message);
    } else {
      for_each(file);
    }
    wild_tables_ |= bit(shape);
  }
  return tables_[shape].find(pattern, shape);
}

Message* KeptMessages::find_sent_by(Envelope envelope, const Channel& channel, Handle sender) {
  return tables_[exact].find_from_both_ends(
      envelope, exact, [&](const Message& message) { return message.channel == &channel && message.sender == sender; });
}

}  // namespace weft
