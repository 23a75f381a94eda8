// Tells hooks of messages. A channel keeps its messages in order, so both of its ends can count them, and come to the
// same id for each without a bit more on the wire. The kernel makes these calls only while it is observed().
#pragma once

#include "kernel/messaging/envelope.hpp"
#include "kernel/object/object.hpp"

namespace weft {

class Channel;
struct Message;
struct Request;

// Call before any message is sent or received. Without it, the others do nothing.
void follow_messages();
// The messages of a plugin's team are its own affair.
void hide_messages_of(Context context);
void forget_hidden(Context context);

// These need the lane's lock. `sender` is the send that can still take the message back, if any.
[[gnu::cold]] void follow_departure(const Channel& channel, Envelope envelope, Bytes size) noexcept;
[[gnu::cold]] void follow_arrival(const Channel& channel, Envelope envelope, Bytes size, Handle sender,
                                  Request* receive) noexcept;
[[gnu::cold]] void follow_match(const Message& kept, Request& receive) noexcept;
[[gnu::cold]] void follow_withdrawal(const Message& kept) noexcept;

// For a request of any kind that is done, just before the program's call retires it.
[[gnu::cold]] void follow_completion(const Request& request) noexcept;

}  // namespace weft
