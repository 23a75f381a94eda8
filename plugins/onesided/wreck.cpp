#include "plugins/onesided/wreck.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace weft::onesided {
namespace {

struct Neighbour {
  weft_peer name;
  const Tenancy* tenancy;
};

struct Wreck {
  HeapMemory memory;
  HeapMemory board;
  Tenancy::Stamp stamp;
  std::vector<Neighbour> neighbours;
};

constinit std::mutex mutex;

std::list<Wreck>& wrecks() {
  static auto& wrecks = *new std::list<Wreck>;
  return wrecks;
}

}  // namespace

void wreck(Window& window) {
  weft_team& team = window.station.team;
  services.teams->wait(&team, [](void* /*argument*/) { return 0; }, nullptr);
  {
    const Guard guard(team);
    window.exchange.abandon();
    window.disconnect();
  }
  const Board& board = window.station.board;
  if (!board.in_use()) return;
  Wreck wreck{std::move(window.own_memory), std::move(window.own_board), Tenancy::stamp_of(team), {}};
  for (int seat = 0; seat < board.seats(); ++seat) {
    Tenancy& tenancy = board.seat(seat).tenancy;
    // One that has not come yet may never come.
    tenancy.withdraw_offer(wreck.stamp);
    if (seat != board.own_seat())
      wreck.neighbours.push_back({services.teams->member(&team, board.rank_at(seat)), &tenancy});
  }
  board.own().tenancy.leave(wreck.stamp);
  const std::lock_guard lock(mutex);
  wrecks().push_back(std::move(wreck));
}

void salvage_wrecks() {
  const std::lock_guard lock(mutex);
  wrecks().remove_if([](const Wreck& wreck) {
    return std::ranges::all_of(wreck.neighbours, [&](const Neighbour& neighbour) {
      return !neighbour.tenancy->is_held(wreck.stamp) || services.heap->has_ended(neighbour.name) != 0;
    });
  });
}

}  // namespace weft::onesided
