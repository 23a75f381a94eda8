// Reads lists of hosts, as Open MPI, Hydra and Slurm write them. Mistakes are thrown as Failures.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::launch {

struct HostEntry {
  std::string name;
  std::optional<int> slots;  // how many ranks it takes
  std::optional<int> most_slots;
};

// A host may come more than once.
using HostList = std::vector<HostEntry>;

// "a:4,b,n[01-16]:2"
HostList parse_host_list(std::string_view list);
// The reverse, for names without counts, so that thousands fit on a command line.
std::string abbreviate_hosts(const std::vector<std::string>& names);
// A line for each entry: "HOST", "HOST:N" or "HOST slots=N".
HostList parse_host_file(const std::string& path);

}  // namespace weft::launch
