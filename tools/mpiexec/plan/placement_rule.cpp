#include "tools/mpiexec/plan/placement_rule.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr std::pair<std::string_view, hwloc_obj_type_t> object_names[] = {
    {"hwthread", HWLOC_OBJ_PU},     {"core", HWLOC_OBJ_CORE},       {"l1cache", HWLOC_OBJ_L1CACHE},
    {"l2cache", HWLOC_OBJ_L2CACHE}, {"l3cache", HWLOC_OBJ_L3CACHE}, {"numa", HWLOC_OBJ_NUMANODE},
    {"socket", HWLOC_OBJ_PACKAGE},  {"package", HWLOC_OBJ_PACKAGE}, {"node", HWLOC_OBJ_MACHINE},
    {"board", HWLOC_OBJ_MACHINE},   {"slot", HWLOC_OBJ_MACHINE},
};

// These ask for what mpiexec does anyway.
constexpr std::array default_modifiers{"oversubscribe", "overload-allowed", "if-supported", "span", "corecpus"};

hwloc_obj_type_t parse_object(std::string_view name, std::string_view flag) {
  for (const auto& [known, type] : object_names) {
    if (name == known) return type;
  }
  reject_usage("{} does not know \"{}\". Use hwthread, core, l1cache, l2cache, l3cache, numa, package, node or none",
               flag, name);
}

void parse_modifiers(PlacementRule& rule, std::span<const std::string> modifiers, std::string_view flag) {
  for (const std::string& modifier : modifiers) {
    if (modifier.starts_with("pe=")) {
      rule.cpus_per_rank = parse_count(modifier.substr(3), "PE");
    } else if (modifier == "hwtcpus") {
      rule.threads_are_cpus = true;
    } else if (std::ranges::count(default_modifiers, modifier) == 0) {
      reject_usage("{} does not know the modifier \"{}\"", flag, modifier);
    }
  }
}

std::vector<std::string> fields_of(std::string_view text) {
  std::string lower = lower_case(text);
  std::ranges::replace(lower, ',', ':');
  return split(lower, ':');
}

}  // namespace

void PlacementRule::parse_map_by(std::string_view text) {
  std::vector<std::string> fields = fields_of(text);
  by_host |= fields[0] == "node";
  if (fields[0] == "ppr") {
    if (fields.size() < 3) reject_usage("--map-by {} is incomplete. An example is ppr:2:package", text);
    ranks_per_object = parse_count(fields[1], "--map-by ppr");
    fields.erase(fields.begin(), fields.begin() + 2);
  }
  if (ranks_per_object || (!fields[0].empty() && fields[0] != "none")) map_by = parse_object(fields[0], "--map-by");
  parse_modifiers(*this, std::span(fields).subspan(1), "--map-by");
}

void PlacementRule::parse_rank_by(std::string_view text) {
  const std::string order = lower_case(text);
  if (order != "node" && order != "slot" && order != "core" && order != "fill") {
    reject_usage("--rank-by does not know \"{}\". Use slot or node", text);
  }
  by_host = order == "node";
}

void PlacementRule::parse_bind_to(std::string_view text) {
  std::vector<std::string> fields = fields_of(text);
  never_bind = fields[0] == "none";
  bind_to = never_bind ? std::nullopt : std::optional(parse_object(fields[0], "--bind-to"));
  // Hydra's core:2 is Open MPI's PE=2.
  const bool counts_cpus = bind_to == HWLOC_OBJ_CORE || bind_to == HWLOC_OBJ_PU;
  if (counts_cpus && fields.size() > 1 && std::isdigit(static_cast<unsigned char>(fields[1][0]))) {
    fields[1].insert(0, "pe=");
  }
  parse_modifiers(*this, std::span(fields).subspan(1), "--bind-to");
}

}  // namespace weft::launch
