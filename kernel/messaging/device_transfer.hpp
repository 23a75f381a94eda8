// Moves the messages whose buffers are on a device.
//
// Between two devices of one node, the receiver tells the sender of room that it can map: the buffer itself, or else
// spare memory that the receiver unpacks. The sender copies or packs straight into it. All other messages go through
// frames, which a Conveyor fills and empties.
#pragma once

#include "kernel/messaging/lane.hpp"

namespace weft {

// The address in an offer whose sender can write to a device's memory.
constexpr std::uint64_t offered_from_device = UINT64_MAX;

// For a receive that has matched such an offer. Says whether it asks for that; if not, it has done nothing.
bool accept_on_device(Lane& lane, Channel& channel, Request& receive);
// Advances the first of the channel's pulls. Says whether anything moved.
bool give_room(Lane& lane, Channel& channel);
void on_room(Lane& lane, Channel& channel, const ipc::Cell& cell);
void on_filled(Lane& lane, Channel& channel, const DataFrame& frame);

// For a request that is given up in mid-message. Afterwards no device works on its buffer.
void drop_device_work(const Request& request);

// The payload of the frame from send.moved on.
void pack_from_device(const Request& send, std::byte* payload, Bytes length);
// The payload is null if a link has landed it in place.
void store_on_device(const Request& receive, Bytes offset, const std::byte* payload, Bytes length);

}  // namespace weft
