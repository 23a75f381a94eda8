// Lets the name of a peer, as the plugin interface has it, be compared and be a key.
#pragma once

#include <compare>
#include <tuple>

#include "schemas/transport.h"

inline std::strong_ordering operator<=>(const weft_peer& left, const weft_peer& right) {
  return std::tie(left.job, left.rank) <=> std::tie(right.job, right.rank);
}

inline bool operator==(const weft_peer& left, const weft_peer& right) { return (left <=> right) == 0; }
