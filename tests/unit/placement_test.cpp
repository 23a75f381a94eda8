#include "tools/mpiexec/plan/placement.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {
namespace {

// Threads 2c and 2c+1 make core c. Two cores share an L3 cache, and four a package with its NUMA node.
Hardware machine(const char* mask = "0-15") {
  setenv("HWLOC_SYNTHETIC", "package:2 [numa] l3:2 core:2 pu:2", 1);
  CpuSet cpus;
  hwloc_bitmap_list_sscanf(cpus.get(), mask);
  return Hardware(cpus);
}

PlacementRule rule(std::string_view map_by, std::string_view bind_to = "") {
  PlacementRule rule;
  if (!map_by.empty()) rule.parse_map_by(map_by);
  if (!bind_to.empty()) rule.parse_bind_to(bind_to);
  return rule;
}

std::string place(int ranks, const PlacementRule& rule = {}, Hardware hardware = machine()) {
  std::string text;
  for (const CpuSet& cpus : place_ranks(ranks, rule, hardware)) text += (text.empty() ? "" : " ") + cpus.text();
  return text;
}

TEST(Placement, ByDefaultOnlyAJobThatFillsTheCoresOrThreadsIsBound) {
  EXPECT_EQ(place(8), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
  EXPECT_EQ(place(16), "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15");
  for (const int ranks : {1, 2, 7, 9, 17, 32}) EXPECT_EQ(place(ranks), "") << ranks;
  EXPECT_EQ(place(8, rule("", "none")), "");
  EXPECT_EQ(place(2, rule("slot")), "");
}

TEST(Placement, TheMaskIsTheMachine) {
  EXPECT_EQ(place(3, {}, machine("3,6-9")), "3 6-7 8-9");
  EXPECT_EQ(place(2, rule("", "package"), machine("3,6-9")), "3,6-7 8-9");
}

TEST(Placement, ObjectsAreDealtRanksInTurn) {
  EXPECT_EQ(place(3, rule("", "core")), "0-1 2-3 4-5");
  EXPECT_EQ(place(3, rule("", "hwthread")), "0 1 2");
  EXPECT_EQ(place(5, rule("l3cache")), "0-3 4-7 8-11 12-15 0-3");
  EXPECT_EQ(place(3, rule("", "numa")), "0-7 8-15 0-7");
  EXPECT_EQ(place(4, rule("socket", "core")), "0-1 8-9 2-3 10-11");
  EXPECT_EQ(place(3, rule("core", "l3cache")), "0-3 0-3 4-7");
  EXPECT_EQ(place(3, rule("core", "hwthread")), "0 2 4");
}

TEST(Placement, AFullObjectIsPassedOver) {
  EXPECT_EQ(place(5, rule("package", "core"), machine("6-13")), "6-7 8-9 10-11 12-13 6-7");
}

TEST(Placement, PprFillsOneObjectAfterAnother) {
  EXPECT_EQ(place(4, rule("ppr:2:package", "core")), "0-1 2-3 8-9 10-11");
  EXPECT_EQ(place(4, rule("ppr:2:socket:PE=2")), "0-3 4-7 8-11 12-15");
  EXPECT_EQ(place(2, rule("ppr:1:numa")), "0-7 8-15");
}

TEST(Placement, ARankMayHaveSeveralCpus) {
  EXPECT_EQ(place(2, rule("slot:PE=3")), "0-5 6-11");
  EXPECT_EQ(place(2, rule("core:pe=3")), "0-5 6-11");
  EXPECT_EQ(place(2, rule("package:PE=3")), "0-5 8-13");
  EXPECT_EQ(place(2, rule("node:PE=3:HWTCPUS")), "0-2 3-5");
  EXPECT_EQ(place(2, rule("", "core:2")), "0-3 4-7");
  EXPECT_THROW(place(1, rule("core:PE=9")), Failure);
}

TEST(Placement, AnObjectThatTheMachineLacksIsAnError) { EXPECT_THROW(place(2, rule("", "l2cache")), Failure); }

TEST(Placement, WithoutACountTheMachineIsFilled) {
  Hardware hardware = machine();
  EXPECT_EQ(ranks_that_fit({}, hardware), 8);
  EXPECT_EQ(ranks_that_fit(rule("hwthread"), hardware), 16);
  EXPECT_EQ(ranks_that_fit(rule("slot:PE=3"), hardware), 2);
  EXPECT_EQ(ranks_that_fit(rule("package:PE=3"), hardware), 2);
  EXPECT_EQ(ranks_that_fit(rule("ppr:3:l3cache"), hardware), 12);
}

TEST(Placement, ThreadsAreSharedOnlyWhenAllAreTaken) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::string mask = std::to_string(random() % 16);
    for (int cpu = 0; cpu < 16; ++cpu) mask += random() % 2 ? "," + std::to_string(cpu) : "";
    Hardware hardware = machine(mask.c_str());
    const int ranks = 1 + random() % 20;
    const char* map_by = std::array{"core", "l3cache", "numa", "package", "node"}[random() % 5];
    const std::vector<CpuSet> bindings = place_ranks(ranks, rule(map_by, "hwthread"), hardware);
    ASSERT_EQ(std::ssize(bindings), ranks);
    for (const CpuSet& cpus : bindings) EXPECT_TRUE(cpus.size() == 1 && cpus.intersects(hardware.mask()));
    EXPECT_EQ(overloads_cpus(bindings), ranks > hardware.mask().size()) << ranks << " by " << map_by << " on " << mask;
  }
}

}  // namespace
}  // namespace weft::launch
