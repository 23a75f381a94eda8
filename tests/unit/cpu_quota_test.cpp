#include "tools/mpiexec/plan/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>

namespace weft::launch {
namespace {

// The quota on a system that has only these files.
double quota_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  std::string root = testing::TempDir() + "weft-quota-XXXXXX";
  EXPECT_NE(mkdtemp(root.data()), nullptr);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = root + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const double quota = cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(CpuQuota, TheTightestEnclosingGroupCounts) {
  EXPECT_EQ(quota_with({{"/proc/self/cgroup", "0::/a/b:c/d"},
                        {"/sys/fs/cgroup/a/cpu.max", "400000 100000"},
                        {"/sys/fs/cgroup/a/b:c/cpu.max", "150000 100000"},
                        {"/sys/fs/cgroup/a/b:c/d/cpu.max", "max 100000"}}),
            1.5);
}

TEST(CpuQuota, AVersion1ContainerSeesItsGroupAtTheRoot) {
  EXPECT_EQ(quota_with({{"/proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/"},
                        {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000"},
                        {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000"}}),
            2);
}

TEST(CpuQuota, NoLimitIsInfinite) {
  EXPECT_TRUE(std::isinf(quota_with({})));
  EXPECT_TRUE(std::isinf(quota_with({{"/proc/self/cgroup", "1:cpu:/"},
                                     {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                                     {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}})));
}

}  // namespace
}  // namespace weft::launch
