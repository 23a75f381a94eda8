// PlacementRule is what --map-by and --bind-to ask for, in the words of either Open MPI or Hydra.
#pragma once

#include <hwloc.h>

#include <optional>
#include <string_view>

namespace weft::launch {

struct PlacementRule {
  std::optional<hwloc_obj_type_t> map_by;  // ranks are dealt to the objects of this type in turn
  std::optional<int> ranks_per_object;     // how many each is dealt at a time
  std::optional<hwloc_obj_type_t> bind_to;
  bool by_host = false;  // ranks are dealt round the hosts, instead of filling each in turn
  bool never_bind = false;
  std::optional<int> cpus_per_rank;
  bool threads_are_cpus = false;  // otherwise a CPU is a core

  void parse_map_by(std::string_view text);
  void parse_bind_to(std::string_view text);
  void parse_rank_by(std::string_view text);

  bool asks_for_binding() const { return bind_to || cpus_per_rank || (map_by && map_by != HWLOC_OBJ_MACHINE); }
};

}  // namespace weft::launch
