#include "plugins/onesided/wreck.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace weft::onesided {
namespace {

struct Wreck {
  HeapMemory memory;
  std::vector<const Seat*> neighbours;  // that were alive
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
  if (!window.has_left) board.own().left = true;
  Wreck wreck{std::move(window.own_memory), {}};
  for (int seat = 0; seat < board.seats(); ++seat) {
    if (seat != board.own_seat() && !board.has_died(seat)) wreck.neighbours.push_back(&board.seat(seat));
  }
  const std::lock_guard lock(mutex);
  wrecks().push_back(std::move(wreck));
  // Nothing tells when the last neighbour has read it, so the board stays for good.
  static auto& boards = *new std::vector<HeapMemory>;
  if (board.seats() > 1 && window.own_board) boards.push_back(std::move(window.own_board));
}

void salvage_wrecks() {
  const std::lock_guard lock(mutex);
  wrecks().remove_if([](const Wreck& wreck) {
    return std::ranges::all_of(wreck.neighbours, [](const Seat* seat) { return seat->left.load(); });
  });
}

}  // namespace weft::onesided
