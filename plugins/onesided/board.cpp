#include "plugins/onesided/board.hpp"

#include <algorithm>
#include <utility>

namespace weft::onesided {

Board::Board(const weft_team& team, const weft_window_setup& setup)
    : ranks_(setup.neighbours, setup.neighbours + setup.neighbour_count),
      seats_(ranks_.empty() ? team.size : setup.neighbour_count),
      own_seat_(seat_of(team.rank)),
      team_(team) {
  const bool dynamic = setup.flavor == MPI_WIN_FLAVOR_DYNAMIC;
  const Bytes regions = dynamic ? Bytes{seats_} * listed_regions : 0;
  const Bytes descriptions = !dynamic && seats_ < team.size ? team.size : 0;
  constexpr Bytes version_size = sizeof(Shelf<Region>::Version);
  reserve(seats_ * Bytes{sizeof(Seat)});
  row_size_ = round_up((1 + 2 * words_in_set()) * Bytes{sizeof(std::uint64_t)}, ipc::line_pair);
  locks_at_ = reserve((seats_ + 1) * row_size_);
  signals_at_ = reserve(seats_ * row_size_);
  letters_at_ = reserve(team.size <= services.direct_fence_ranks ? Bytes{sizeof(Letter)} * seats_ * seats_ : 0);
  regions_.versions = reserve(regions * version_size);
  directory_.versions = reserve(descriptions * version_size);
  size_to_clear_ = size_;
  regions_.entries = reserve(regions * Bytes{sizeof(Region)});
  directory_.entries = reserve(descriptions * Bytes{sizeof(Description)});
}

Bytes Board::reserve(Bytes size) { return std::exchange(size_, size_ + round_up(size, ipc::line_pair)); }

int Board::seat_of(int rank) const {
  if (ranks_.empty()) return rank;
  const auto found = std::ranges::lower_bound(ranks_, rank);
  return found != ranks_.end() && *found == rank ? static_cast<int>(found - ranks_.begin()) : -1;
}

}  // namespace weft::onesided
