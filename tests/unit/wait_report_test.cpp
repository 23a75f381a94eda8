#include "tools/mpiexec/hangs/wait_report.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tools/mpiexec/hangs/wait_graph.hpp"

namespace weft::launch {
namespace {

using Kind = WaitGraph::Kind;

struct ModelNeed {
  Kind kind;  // `rank` for one peer
  std::vector<int> ranks;
};

// One that is not free, and has no needs, has ended.
struct ModelRank {
  bool free;
  std::vector<ModelNeed> needs;
};

std::vector<ModelRank> draw_job(std::mt19937& random) {
  const int size = 1 + static_cast<int>(random() % 8);
  std::vector<ModelRank> job(size);
  for (ModelRank& rank : job) {
    rank.free = random() % 8 == 0;
    for (unsigned count = random() % 10 == 0 ? 0 : 1 + random() % 5 / 4; count > 0; --count) {
      ModelNeed need{random() % 2 == 0 ? Kind::rank : static_cast<Kind>(random() % 4)};
      for (int other = 0; need.kind != Kind::rank && other < size; ++other) {
        if (random() % 2 == 0) need.ranks.push_back(other);
      }
      if (need.kind == Kind::rank) need.ranks = {static_cast<int>(random() % size)};
      rank.needs.push_back(need);
    }
  }
  return job;
}

WaitGraph graph_of(const std::vector<ModelRank>& job) {
  WaitGraph graph(static_cast<int>(job.size()));
  for (int rank = 0; rank < std::ssize(job); ++rank) {
    if (job[rank].free) graph.set_free(rank);
    for (const auto& [kind, ranks] : job[rank].needs) {
      graph.add_alternative(rank, kind == Kind::rank ? ranks.front() : graph.add_group(kind, ranks));
    }
  }
  return graph;
}

std::vector<bool> stuck_in(const std::vector<ModelRank>& job) {
  std::vector<bool> stuck(job.size(), true);
  const auto goes_on = [&](int rank) { return !stuck[rank]; };
  const auto is_met = [&](const ModelNeed& need) {
    return need.kind == Kind::all_of ? std::ranges::all_of(need.ranks, goes_on)
                                     : std::ranges::any_of(need.ranks, goes_on);
  };
  for (std::size_t round = 0; round < job.size(); ++round) {
    for (std::size_t rank = 0; rank < job.size(); ++rank) {
      stuck[rank] = !job[rank].free && std::ranges::none_of(job[rank].needs, is_met);
    }
  }
  return stuck;
}

bool waits_for(const ModelRank& rank, int other, bool with_wildcards) {
  return std::ranges::any_of(rank.needs, [&](const ModelNeed& need) {
    return need.kind != Kind::unknown && (with_wildcards || need.kind != Kind::one_of) &&
           std::ranges::count(need.ranks, other) > 0;
  });
}

// What is left after taking away, again and again, the ranks that wait for none of the rest.
bool has_definite_cycle(const std::vector<ModelRank>& job, std::vector<bool> left) {
  for (std::size_t round = 0; round < job.size(); ++round) {
    for (std::size_t rank = 0; rank < job.size(); ++rank) {
      bool waits = false;
      for (int other = 0; other < std::ssize(job); ++other) waits |= left[other] && waits_for(job[rank], other, false);
      left[rank] = left[rank] && waits;
    }
  }
  return std::ranges::count(left, true) > 0;
}

TEST(WaitGraph, AgreesWithAModelOnWhoIsStuckAndInACycle) {
  int cycles = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<ModelRank> job = draw_job(random);
    const WaitGraph graph = graph_of(job);
    std::vector<bool> stuck = graph.stuck();
    stuck.resize(job.size());
    ASSERT_EQ(stuck, stuck_in(job));

    const std::vector<int> cycle = graph.cycle();
    const bool is_definite = has_definite_cycle(job, stuck);
    ASSERT_TRUE(!is_definite || !cycle.empty());
    cycles += cycle.empty() ? 0 : 1;
    for (std::size_t at = 0; at < cycle.size(); ++at) {
      ASSERT_TRUE(stuck[cycle[at]]);
      ASSERT_EQ(std::ranges::count(cycle, cycle[at]), 1);
      ASSERT_TRUE(waits_for(job[cycle[at]], cycle[(at + 1) % cycle.size()], !is_definite));
    }
  }
  EXPECT_GT(cycles, 1000);
}

// `peer` is negative for a barrier.
Testimony blocked(int size, int peer) {
  std::array<std::int32_t, 3> runs{0, 1, size};
  Weft__Account__Team team = WEFT__ACCOUNT__TEAM__INIT;
  team.name = ipc::bytes_field("all");
  team.runs = runs.data();
  team.n_runs = runs.size();
  Need need = WEFT__ACCOUNT__NEED__INIT;
  need.kind = peer < 0 ? WEFT__ACCOUNT__NEED__KIND__COLLECTIVE : WEFT__ACCOUNT__NEED__KIND__RECEIVE;
  need.peer = need.peer_in_team = peer;
  need.team = &team;
  need.collective = const_cast<char*>("barrier");
  need.ordinal = 3;
  need.root = -1;
  Need* needs = &need;
  Wait wait = WEFT__ACCOUNT__WAIT__INIT;
  wait.call = ipc::bytes_field(peer < 0 ? "MPI_Barrier" : "MPI_Recv");
  wait.needs = &needs;
  wait.n_needs = 1;
  Wait* waits = &wait;
  Account account = WEFT__ACCOUNT__ACCOUNT__INIT;
  account.waits = &waits;
  account.n_waits = 1;
  const std::vector<std::uint8_t> bytes = ipc::pack(account.base);
  return {.state = WEFT__AGENT__TESTIMONY__STATE__RUNNING, .account{bytes.begin(), bytes.end()}};
}

TEST(WaitReport, StaysShortForAVastJob) {
  constexpr int size = 20'000;
  Findings findings{.stands_still = true};
  for (int rank = 0; rank < size; ++rank)
    findings.ranks.push_back(blocked(size, rank % 2 == 0 ? (rank + 2) % size : -1));
  EXPECT_EQ(
      WaitReport(findings, Seconds(0)).text(),
      "deadlock: every rank waits for another, and no message is on its way\n"
      "ranks 0,2,4,6,8,10,12,14,... (10000 in all): MPI_Recv\n"
      "  rank 0 waits for a message from rank 2 with tag 0 on all\n"
      "  rank 2 waits for a message from rank 4 with tag 0 on all\n"
      "  rank 4 waits for a message from rank 6 with tag 0 on all\n"
      "  rank 6 waits for a message from rank 8 with tag 0 on all\n"
      "  ranks 8,10,12,14,16,18,20,22,... (9996 in all) wait likewise: rank r for rank r+2\n"
      "ranks 1,3,5,7,9,11,13,15,... (10000 in all): MPI_Barrier\n"
      "  ranks 1,3,5,7,9,11,13,15,... (10000 in all) wait for ranks 0,2,4,6,8,10,12,14,... (10000 in all) to join "
      "the barrier (collective 3 on all)\n"
      "cycle: rank 0 -> 2 -> 4 -> 6 -> 8 -> 10 -> 12 -> 14 -> ... -> 0 (10000 ranks)");
}

TEST(Findings, AnyChangeOrDoubtRulesOutDeadlock) {
  const Findings earlier{.ranks = {blocked(3, 1), blocked(3, 0), {WEFT__AGENT__TESTIMONY__STATE__ENDED}}};
  const auto is_deadlock_after = [&](bool in_both, auto change) {
    Findings later = earlier;
    change(later);
    later.stands_still = later.stand_still_since(in_both ? later : earlier);
    return later.is_deadlock();
  };
  EXPECT_TRUE(is_deadlock_after(false, [](Findings&) {}));
  EXPECT_FALSE(is_deadlock_after(false, [](Findings& later) { ++later.ranks[1].movements; }));
  EXPECT_FALSE(is_deadlock_after(false, [](Findings& later) { ++later.ranks[0].entries; }));
  EXPECT_FALSE(is_deadlock_after(false, [](Findings& later) { later.ranks[1] = later.ranks[2]; }));
  EXPECT_FALSE(is_deadlock_after(true, [](Findings& later) { later.has_lodgers = true; }));
  for (const auto state : {WEFT__AGENT__TESTIMONY__STATE__STARTING, WEFT__AGENT__TESTIMONY__STATE__SILENT,
                           WEFT__AGENT__TESTIMONY__STATE__FINALIZED}) {
    EXPECT_FALSE(is_deadlock_after(true, [&](Findings& later) { later.ranks[2].state = state; }));
  }
  for (std::uint32_t doubt = 1; doubt <= WEFT__AGENT__TESTIMONY__DOUBT__SPARED; doubt *= 2) {
    EXPECT_EQ(is_deadlock_after(true, [&](Findings& later) { later.ranks[1].doubts = doubt; }),
              doubt == WEFT__AGENT__TESTIMONY__DOUBT__SPARED || doubt == WEFT__AGENT__TESTIMONY__DOUBT__DEBUGGER);
  }
}

}  // namespace
}  // namespace weft::launch
