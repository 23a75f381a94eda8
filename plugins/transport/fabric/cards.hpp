// Which of a node's network cards a rank uses.
#pragma once

#include <sched.h>

#include <cstdint>
#include <string>
#include <vector>

namespace weft::fabric {

struct Card {
  std::string name;    // the library's, such as "mlx5_0:1". Up to a colon it is the system's too, or else there is:
  std::string bus_id;  // such as "0000:3b:00.0"
  // In any one unit: what each rank gets, and what the node's ranks must share.
  double dedicated_bandwidth = 0;
  double shared_bandwidth = 0;
};

struct Seat {
  cpu_set_t cpus;
  std::uint32_t node_size;
  std::uint32_t node_rank;
};

// That of this process.
Seat own_seat(std::uint32_t node_size, std::uint32_t node_rank);

// The fastest cards, and of those the nearest to the rank's CPUs. Each is first for an equal share of the node's ranks.
// Speed comes first, as a slower card is usually on another network, and all ranks must be on one.
std::vector<Card> best_cards(std::vector<Card> cards, const Seat& seat);

}  // namespace weft::fabric
