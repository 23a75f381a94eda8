// Moves an offered message once it is matched. The sender pushes from the front, through frames or straight into the
// receiver's memory; the receiver pulls from the back. They meet wherever their speeds put them, so the message also
// arrives while one of them is busy, and through frames alone where the system forbids direct copies.
#pragma once

#include "kernel/messaging/lane.hpp"

namespace weft {

// Gives the send a claim word, if the receiver could read its buffer and one is free.
void take_claim(Lane& lane, Request& send);
void free_claim(Lane& lane, ClaimIndex claim);
// For a receiver that has failed, and so never says that it has finished with them.
void free_claims_of(Lane& lane, const Channel& channel);

void accept_offer(Lane& lane, Channel& channel, const OpeningFrame& offer, Request& receive);
void send_accept(Lane& lane, Channel& channel, const Request& receive);
void count_pushed(Lane& lane, Channel& channel, Request& receive, Bytes length);
// Says whether anything moved.
bool pull(Lane& lane, Channel& channel);

void on_accept(Lane& lane, Channel& channel, const AcceptFrame& frame);
// Its two halves: for a send that has just heard of its match, and for one with bytes to push.
void begin_moving(Channel& channel, Request& send, Bytes length, Handle receiver);
void push_on(Lane& lane, Channel& channel, Request& send);
void complete_send(Lane& lane, Channel& channel, Request& send);
void on_finished(Lane& lane, Channel& channel, ClaimIndex claim);
// Says whether anything moved.
bool push(Lane& lane, Channel& channel);

}  // namespace weft
