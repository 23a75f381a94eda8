// The errands of schemas/broker.hpp. Each returns when it is over, or throws a Failure that the rank is told of.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "tools/mpiexec/tree/gate.hpp"

namespace weft::broker {

using Words = std::span<const std::string>;

void keep_door(Words words);
void dial_door(Words words);
void publish(Words words);
void look_up(Words words);
void spawn(Words words);

// The socket to the rank.
int rank_socket();
// Tells the rank that the errand has succeeded.
void answer(const std::string& text = {});

// All that brokers say to each other is text.
void say(launch::Wire& wire, std::string_view text);
// Null if this host has no network. A caller whose first text is the token is handed to `welcome`.
std::unique_ptr<launch::Gate> open_gate(launch::EventLoop& loop, const std::string& token,
                                        const std::function<void(std::shared_ptr<launch::Wire>)>& welcome);
// Dials that gate, and shows the token.
std::shared_ptr<launch::Wire> knock(launch::EventLoop& loop, const std::string& card, const std::string& token);
// Empty if the parcel is no text.
std::string text_of(const launch::Parcel& parcel);

}  // namespace weft::broker
