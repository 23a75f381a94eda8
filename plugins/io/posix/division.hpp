// Division cuts the file into equal windows, and deals them in turn to the aggregators of a collective access.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plugins/io/posix/hints.hpp"
#include "plugins/io/posix/view.hpp"

namespace weft::posix {

struct Division {
  Stretch window(Count index) const { return {index * window_size, (index + 1) * window_size}; }
  int aggregator_of(Count index) const { return aggregators[index % std::ssize(aggregators)]; }

  Bytes window_size;
  Count first_window;
  Count end_window;
  std::vector<int> aggregators;
};

// False if there is no need to ask what the ranks will access.
bool may_aggregate(bool writes, const Hints& hints, const weft_team& team);
// Nothing if each rank had better move its own data. All ranks have the same arguments, and so the same answer.
std::optional<Division> divide(std::span<const Footprint> footprints, bool writes, const Hints& hints,
                               const weft_team& team);

}  // namespace weft::posix
