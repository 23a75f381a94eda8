#include "plugins/transport/fabric/cards.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace weft::fabric {
namespace {

// Cards of one kind may differ by this much, through their slots.
constexpr double nearly_as_fast = 0.9;

class Topology {
 public:
  explicit Topology(const cpu_set_t& cpus) {
    if (hwloc_topology_init(&topology_) != 0) return;
    // These would move the thread from CPU to CPU, dial a display or wake a GPU.
    for (const char* component : {"x86", "gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"}) {
      hwloc_topology_set_components(topology_, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
    }
    hwloc_topology_set_io_types_filter(topology_, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> binding(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    if (!binding || hwloc_topology_load(topology_) != 0) return;
    hwloc_cpuset_from_glibc_sched_affinity(topology_, binding.get(), &cpus, sizeof cpus);
    hwloc_bitmap_and(binding.get(), binding.get(), hwloc_topology_get_topology_cpuset(topology_));
    seat_ = hwloc_get_obj_covering_cpuset(topology_, binding.get());
  }
  Topology(const Topology&) = delete;
  ~Topology() {
    if (topology_ != nullptr) hwloc_topology_destroy(topology_);
  }

  // The depth of the smallest part of the machine that holds both the rank and the card. 0 if it is not known.
  int nearness(const Card& card) const {
    hwloc_obj_t device = seat_ != nullptr ? find(card) : nullptr;
    if (device == nullptr) return 0;
    return hwloc_get_common_ancestor_obj(topology_, seat_, hwloc_get_non_io_ancestor_obj(topology_, device))->depth;
  }

 private:
  hwloc_obj_t find(const Card& card) const {
    if (!card.bus_id.empty()) return hwloc_get_pcidev_by_busidstring(topology_, card.bus_id.c_str());
    const std::string name = card.name.substr(0, card.name.find(':'));
    hwloc_obj_t device = hwloc_get_next_osdev(topology_, nullptr);
    while (device != nullptr && (device->name == nullptr || name != device->name)) {
      device = hwloc_get_next_osdev(topology_, device);
    }
    return device;
  }

  hwloc_topology_t topology_ = nullptr;
  hwloc_obj_t seat_ = nullptr;
};

template <class Measure>
void keep_best(std::vector<Card>& cards, double share, Measure measure) {
  const double best = measure(*std::ranges::max_element(cards, {}, measure));
  std::erase_if(cards, [&](const Card& card) { return measure(card) < best * share; });
}

}  // namespace

Seat own_seat(std::uint32_t node_size, std::uint32_t node_rank) {
  Seat seat{{}, std::max(node_size, 1U), node_rank};
  sched_getaffinity(getpid(), sizeof seat.cpus, &seat.cpus);
  return seat;
}

std::vector<Card> best_cards(std::vector<Card> cards, const Seat& seat) {
  if (cards.empty()) return cards;
  keep_best(cards, nearly_as_fast,
            [&](const Card& card) { return card.dedicated_bandwidth + card.shared_bandwidth / seat.node_size; });
  // Discovering the buses takes some 20 ms.
  if (cards.size() == 1) return cards;
  const Topology topology(seat.cpus);
  keep_best(cards, 1, [&](const Card& card) { return topology.nearness(card); });
  std::ranges::rotate(cards, cards.begin() + static_cast<std::ptrdiff_t>(seat.node_rank % cards.size()));
  return cards;
}

}  // namespace weft::fabric
