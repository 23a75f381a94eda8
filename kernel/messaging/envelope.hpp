// Envelope is what a message is matched by. In a receive, the source and the tag may be wildcards.
#pragma once

#include <cstdint>

#include "kernel/object/units.hpp"

namespace weft {

struct Envelope {
  Context context;
  Rank source;  // the sender's rank in its own group of the communicator
  Tag tag;

  friend bool operator==(const Envelope&, const Envelope&) = default;
};

// Enough for the threads that communicate in most hybrid codes; few enough for a blocked call to visit them all.
constexpr int lane_count = 8;

constexpr int lane_of(Context context) { return static_cast<int>(number(context) % lane_count); }

// Communicators have contexts below 2^63. Their collectives use the twin above, which is on the same lane.
constexpr Context collective_twin(Context context) { return Context{number(context) | std::uint64_t{1} << 63}; }

}  // namespace weft
