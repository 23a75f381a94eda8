#include "tools/mpiexec/hangs/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ipc/message.hpp"

namespace weft::launch {
namespace {

constexpr int most_ranges = 8;

std::string on_team(const Need& need) {
  if (need.team == nullptr && need.kind != WEFT__ACCOUNT__NEED__KIND__MESSAGE) return "";
  const bool renumbered = need.peer_in_team >= 0 && need.peer_in_team != need.peer;
  return " on " + name_team(need.team) + (renumbered ? fmt::format(", where that is rank {}", need.peer_in_team) : "");
}

std::string describe_collective(const Need& need, std::span<const int> absent) {
  const std::string which = need.team == nullptr ? ""
                            : need.ordinal == 0
                                ? fmt::format(" (persistent, on {})", name_team(need.team))
                                : fmt::format(" (collective {} on {})", need.ordinal, name_team(need.team));
  if (absent.empty()) return fmt::format("the end of the {}{}", name_collective(need), which);
  return fmt::format("{} to join the {}{}", name_ranks(absent), name_collective(need), which);
}

}  // namespace

std::string printable(ProtobufCBinaryData text) {
  std::string shown(ipc::view_of(text));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return shown;
}

std::string name_ranks(std::span<const int> ranks) {
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  std::size_t first = 0;
  for (int ranges = 0; first < ranks.size() && ranges < most_ranges; ++ranges) {
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += fmt::format("{}{}", ranges > 0 ? "," : "", ranks[first]);
    if (last > first) text += fmt::format("-{}", ranks[last]);
    first = last + 1;
  }
  return first < ranks.size() ? fmt::format("{},... ({} in all)", text, ranks.size()) : text;
}

std::string name_team(const Weft__Account__Team* team) {
  if (team == nullptr) return "a communicator that the receiver does not have";
  if (team->name.len > 0) return printable(team->name);
  return fmt::format("the unnamed communicator {:#x} of size {}", team->context, team->size);
}

std::string name_peer(const Need& need) {
  if (need.peer == WEFT__ACCOUNT__NEED__ANYBODY__GUEST) return "a process of another job";
  return need.peer < 0 ? "any rank" : fmt::format("rank {}", need.peer);
}

std::string name_tag(const Need& need) { return need.tag < 0 ? "any tag" : fmt::format("tag {}", need.tag); }

std::string name_collective(const Need& need) {
  return need.root < 0 ? need.collective : fmt::format("{} with root {}", need.collective, need.root);
}

std::string describe(const Need& need, std::span<const int> absent) {
  const char* const moving = need.matched ? " (matched, and on its way)" : "";
  switch (need.kind) {
    case WEFT__ACCOUNT__NEED__KIND__RECEIVE:
    case WEFT__ACCOUNT__NEED__KIND__PROBE:
      return fmt::format("a message from {} with {}{}{}", name_peer(need), name_tag(need), on_team(need), moving);
    case WEFT__ACCOUNT__NEED__KIND__SEND:
      return fmt::format("{} to receive {} bytes with {}{}{}", name_peer(need), need.bytes, name_tag(need),
                         on_team(need), moving);
    case WEFT__ACCOUNT__NEED__KIND__MESSAGE:
      return fmt::format("{} bytes from {} with {}{}", need.bytes, name_peer(need), name_tag(need), on_team(need));
    case WEFT__ACCOUNT__NEED__KIND__COLLECTIVE: return describe_collective(need, absent);
    case WEFT__ACCOUNT__NEED__KIND__PARTNER: return name_peer(need) + on_team(need) + moving;
    case WEFT__ACCOUNT__NEED__KIND__GENERALIZED: return "the program to complete a generalized request";
    default: return "an operation" + on_team(need);
  }
}

}  // namespace weft::launch
