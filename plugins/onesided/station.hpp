// Station is this rank's end of a window: its memory, and what all of its conversations with other ranks share.
#pragma once

#include <array>
#include <list>

#include "plugins/onesided/domain.hpp"
#include "plugins/onesided/locks.hpp"
#include "plugins/onesided/regions.hpp"

namespace weft::onesided {

// The records of one active message.
struct Parcel {
  // NOLINTNEXTLINE(modernize-use-equals-default): with this the bytes are not zeroed, and so not touched
  Parcel() {}

  Bytes size = 0;
  std::array<std::byte, WEFT_LONGEST_ACTIVE_MESSAGE> bytes;
};

struct Station {
  Station(weft_team& team, const weft_window_setup& setup)
      : team(team),
        dynamic(setup.flavor == MPI_WIN_FLAVOR_DYNAMIC),
        bare_words(setup.bare_words != 0),
        board(team, setup),
        locks(team, board) {}
  Station(const Station&) = delete;

  // Constant once the window is open.
  weft_team& team;
  const bool dynamic;
  const bool bare_words;  // then no gate keeps a word still while a neighbour copies it out and back
  weft_window_memory memory{};
  std::int32_t memory_kind = WEFT_HOST_MEMORY;
  Board board;
  const Domain domain{board};
  const Locks locks;
  weft_port* port = nullptr;
  weft_exposure* exposure = nullptr;  // null unless the window has fixed memory and other nodes

  // The rest is used under the team's lock.
  Regions regions{board};
  std::list<Parcel> spare_parcels;

  std::uint64_t fences = 0;  // those that this rank has left, of the kind that sends records
  bool in_fence = false;
  int arrived_at_fence = 0;
  bool made_requests = false;          // this rank has, since it last came to a fence
  bool requests_before_fence = false;  // some rank has said so at this one
  std::int64_t completions = 0;        // those that came as records, less all that waits have used

  // Of the ranks on other nodes that hold, or want, this rank's lock.
  int sharers = 0;
  int waiters = 0;
  int exclusive_waiters = 0;
};

}  // namespace weft::onesided
