#include "tools/mpiexec/plan/cpu_quota.hpp"

#include <algorithm>
#include <cstdio>
#include <limits>

#include "ipc/system_file.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// "QUOTA PERIOD", where no limit reads "max" or -1.
double parse_quota(const std::string& text) {
  double quota = 0;
  double period = 0;
  return std::sscanf(text.c_str(), "%lf %lf", &quota, &period) == 2 && quota > 0 ? quota / period : unlimited;
}

double version_1_quota(const std::string& group) {
  return parse_quota(ipc::read_system_file(group + "/cpu.cfs_quota_us") +
                     ipc::read_system_file(group + "/cpu.cfs_period_us"));
}

double version_2_quota(const std::string& group) { return parse_quota(ipc::read_system_file(group + "/cpu.max")); }

// A container may have only its own group mounted, while its path names all those above. The walk ends there too.
double tightest(const std::string& mount, std::string path, double (*quota_of)(const std::string&)) {
  double quota = quota_of(mount);
  for (; path.size() > 1 && path.starts_with('/'); path.resize(path.rfind('/'))) {
    quota = std::min(quota, quota_of(mount + path));
  }
  return quota;
}

}  // namespace

double cpu_quota(const std::string& root) {
  double quota = unlimited;
  // Each line is "ID:CONTROLLERS:PATH".
  for (const std::string& line : split(ipc::read_system_file(root + "/proc/self/cgroup"), '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string path = line.substr(fields[0].size() + fields[1].size() + 2);
    if (fields[1].empty()) {
      quota = std::min(quota, tightest(root + "/sys/fs/cgroup", path, version_2_quota));
    } else if (std::ranges::count(split(fields[1], ','), "cpu") > 0) {
      quota = std::min(quota, tightest(root + "/sys/fs/cgroup/cpu", path, version_1_quota));
    }
  }
  return quota;
}

}  // namespace weft::launch
