// The words in which a report speaks of ranks, and of what they wait for.
#pragma once

#include <span>
#include <string>

#include "schemas/account.pb-c.h"

namespace weft::launch {

using Need = Weft__Account__Need;

// Without what would upset a terminal.
std::string printable(ProtobufCBinaryData text);
// "rank 3", or "ranks 0-2,7". Only the start of a long list is given, and then its length. The ranks are in order.
std::string name_ranks(std::span<const int> ranks);
std::string name_team(const Weft__Account__Team* team);
// "rank 1", "any rank"
std::string name_peer(const Need& need);
// "tag 7", "any tag"
std::string name_tag(const Need& need);
// "broadcast with root 0"
std::string name_collective(const Need& need);
// To follow "waits for". `absent` are the ranks that have not begun the collective.
std::string describe(const Need& need, std::span<const int> absent = {});

}  // namespace weft::launch
