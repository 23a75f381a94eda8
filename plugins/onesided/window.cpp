#include "plugins/onesided/window.hpp"

#include <limits>
#include <utility>

namespace weft::onesided {
namespace {

// Ranks on other nodes count too, though this process cannot load their memory. It is 0 if all parts are empty.
int first_with_memory(Window& window) {
  if (window.common_extent) return 0;
  for (int rank = 0; rank < window.station.team.size; ++rank) {
    if (window.target(rank).extent.size > 0) return rank;
  }
  return 0;
}

}  // namespace

Window::~Window() {
  const Guard guard(station.team);
  disconnect();
}

void Window::disconnect() {
  if (station.port != nullptr) services.active->close(std::exchange(station.port, nullptr));
  if (station.exposure != nullptr) services.remote->withdraw(std::exchange(station.exposure, nullptr));
}

Target& Window::meet(int rank) {
  Target met{{std::numeric_limits<Bytes>::max(), 1}, 0, station.board.seat_of(rank), false};
  if (met.seat >= 0 && !station.dynamic) {
    const Seat& seat = station.board.seat(met.seat);
    const void* mapping = services.heap->reach(&seat.place);
    met.extent = seat.extent;
    met.base = mapping != nullptr ? number_of(mapping) : seat.address;
    met.mapped = mapping != nullptr || (rank == station.team.rank && !seat.on_device) || seat.extent.size == 0;
  } else if (!station.dynamic) {
    met.extent = common_extent ? *common_extent : extent_of_stranger(rank);
  }
  const Guard guard(station.team);
  return targets.find_or_make(rank, met);
}

Extent Window::extent_of_stranger(int rank) {
  if (Description known{}; station.board.directory().read(rank, known) != 0) return known.extent;
  Conversation* conversation = nullptr;
  {
    const Guard guard(station.team);
    conversation = &exchange.with(rank);
    conversation->outbox.add({Kind::describe});
    exchange.send(*conversation);
  }
  Extent extent{};
  wait_until(station.team, [&] {
    extent = conversation->extent.value_or(extent);
    return conversation->extent.has_value();
  });
  return extent;
}

void Window::await_fence_of(int seat) {
  const std::uint64_t fence = unsettled_fence.load(std::memory_order_relaxed);
  const auto has_left = [&] { return station.board.seat(seat).fences.load(std::memory_order_acquire) >= fence; };
  // Nobody wakes a sleeper here, but the wait is short: all ranks have come to the fence.
  if (fence != 0 && !has_left()) wait_until(station.team, has_left);
}

int query(Window& window, int rank, weft_window_memory& memory) {
  const Board& board = window.station.board;
  if (rank == MPI_PROC_NULL) rank = first_with_memory(window);
  const Target& target = window.target(rank);
  const bool reachable = target.mapped && (target.extent.size > 0 || rank == window.station.team.rank ||
                                           board.seat(target.seat).place.segment.key != 0);
  memory = {reachable ? address_at(target.base) : nullptr, reachable ? target.extent.size : 0, target.extent.unit};
  return MPI_SUCCESS;
}

}  // namespace weft::onesided
