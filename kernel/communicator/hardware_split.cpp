#include "kernel/communicator/hardware_split.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <vector>

#include "kernel/communicator/derive.hpp"
#include "kernel/control/job.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/topology.hpp"
#include "kernel/guest/machine.hpp"
#include "kernel/schedule/collectives.hpp"
#include "kernel/session/process_set.hpp"

namespace weft {
namespace {

constexpr std::string_view provider = "hwloc://";
constexpr int nowhere = -1;
constexpr std::size_t node_level = 0;

// What a member tells the others. Every kind of split sends one, so members that opt out need not know the kind.
struct Place {
  bool shares(std::size_t level, const Place& other) const {
    return job == other.job && first == other.first && instances[level] == other.instances[level];
  }

  JobId job;
  Rank first;  // of the node, or of the process set that takes its place
  int key;
  std::array<int, 10> instances;  // at each of hardware_levels() that the member splits by
};

Place unplaced(Communicator& parent, int key) {
  Place place{joined_job()->self.job, joined_job()->local_ranks.front(), key, {}};
  place.instances.fill(nowhere);
  // The jobs on one machine share its memory and its hardware.
  if (!parent.whole().group().guests().empty() && settings().split_host == 0) {
    place.job = JobId{this_machine().memory};
    place.first = Rank{0};
  }
  return place;
}

Result<std::vector<Place>> gather_places(Communicator& parent, const Place& own) {
  std::vector<Place> places(parent.whole().size());
  WEFT_TRY(allgather(parent.whole().team(), &own, places.data(), sizeof own));
  return places;
}

Result<Ref<Communicator>> split_at(Communicator& parent, std::size_t level, const Place& own,
                                   const std::vector<Place>& places) {
  std::vector<Choice> choices(places.size());
  std::ranges::transform(places, choices.begin(), [&](const Place& place) {
    return Choice{own.instances[level] != nowhere && own.shares(level, place) ? 0 : MPI_UNDEFINED, place.key};
  });
  return split(parent, choices);
}

std::string resource_name(const HardwareLevel& level) { return std::string(provider).append(level.type); }

bool names(std::string_view resource, const HardwareLevel& level) {
  if (resource.starts_with(provider)) resource.remove_prefix(provider.size());
  return resource.size() == level.type.size() && strncasecmp(resource.data(), level.type.data(), resource.size()) == 0;
}

}  // namespace

Result<Ref<Communicator>> split_by_resource(Communicator& parent, std::string_view resource, int key) {
  Place own = unplaced(parent, key);
  std::size_t chosen = node_level;
  if (resource == shared_memory_resource) {
    own.instances[node_level] = 0;
  } else if (Result<Members> set = members_of_process_set(resource)) {
    own.job = (*set)[0].job;
    own.first = (*set)[0].rank;
    own.instances[node_level] = 0;
  } else if (!resource.empty()) {
    const std::vector<HardwareLevel> levels = WEFT_TRY(hardware_levels());
    for (std::size_t level = 0; level < std::min(levels.size(), own.instances.size()); ++level) {
      if (!names(resource, levels[level])) continue;
      chosen = level;
      own.instances[level] = levels[level].instance;
    }
  }
  return split_at(parent, chosen, own, WEFT_TRY(gather_places(parent, own)));
}

Result<HardwareSplit> split_by_next_resource(Communicator& parent, int key) {
  const std::vector<HardwareLevel> levels = WEFT_TRY(hardware_levels());
  Place own = unplaced(parent, key);
  const std::size_t depth = std::min(levels.size(), own.instances.size());
  for (std::size_t level = 0; level < depth; ++level) own.instances[level] = levels[level].instance;
  const std::vector<Place> places = WEFT_TRY(gather_places(parent, own));

  // Members on different nodes part at the first level. Otherwise all have the same levels, and choose alike.
  for (std::size_t level = 0; level < depth; ++level) {
    const auto parts = [&](const Place& place) {
      return place.instances[node_level] != nowhere && !own.shares(level, place);
    };
    if (std::ranges::none_of(places, parts)) continue;
    Ref<Communicator> communicator = WEFT_TRY(split_at(parent, level, own, places));
    return HardwareSplit{std::move(communicator), resource_name(levels[level])};
  }
  WEFT_TRY(split_at(parent, node_level, unplaced(parent, key), places));
  return HardwareSplit{};
}

Result<Ref<Info>> hardware_resources() {
  auto info = make<Info>();
  for (const HardwareLevel& level : WEFT_TRY(hardware_levels())) {
    info->set(resource_name(level), level.instance != nowhere ? "true" : "false");
  }
  return info;
}

}  // namespace weft
