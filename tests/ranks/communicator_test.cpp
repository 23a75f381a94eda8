#include <malloc.h>

#include <algorithm>
#include <random>
#include <thread>

#include "membership.hpp"

namespace ranks {
namespace {

MPI_Comm dup(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  return copy;
}

int compare(MPI_Comm first, MPI_Comm second) {
  int likeness = 0;
  MPI_Comm_compare(first, second, &likeness);
  return likeness;
}

// Sends a token of its own around each communicator, and receives with wildcards in the opposite order: two that
// shared a context would swap their tokens. Frees them all.
void expect_isolated(std::vector<std::pair<MPI_Comm, int>> comms) {
  std::vector<MPI_Request> sends;
  for (const auto& [comm, token] : comms) {
    MPI_Isend(&token, 1, MPI_INT, (rank_in(comm) + 1) % size_of(comm), 0, comm, &sends.emplace_back());
  }
  for (auto next = comms.rbegin(); next != comms.rend(); ++next) {
    int token = -1;
    MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, next->first, MPI_STATUS_IGNORE);
    EXPECT_EQ(token, next->second);
  }
  MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
  for (auto& [comm, token] : comms) MPI_Comm_free(&comm);
}

// Every rank keeps the same model of the whole family, and handles for the communicators that it is in.
class Family {
 public:
  explicit Family(unsigned seed) : random_(seed) {
    relatives_.push_back({first_ranks(size_of()), dup(MPI_COMM_WORLD)});
  }

  void grow() {
    const std::size_t age = random_() % std::min<std::size_t>(relatives_.size(), 1U << random_() % 10);
    const Relative parent = relatives_[random_() % 2 == 0 ? age : relatives_.size() - 1 - age];
    Ranks chosen = parent.members;
    std::ranges::shuffle(chosen, random_);
    const auto cut = chosen.begin() + static_cast<int>(1 + random_() % chosen.size());
    const auto way = static_cast<Way>(random_() % 5);
    std::vector<Ranks> parts{{chosen.begin(), cut}};
    if (way == Way::dup || way == Way::idup) parts = {parent.members};
    if ((way == Way::split || way == Way::create) && cut != chosen.end()) parts.emplace_back(cut, chosen.end());

    const auto own = std::ranges::find_if(parts, [](const Ranks& part) { return std::ranges::count(part, rank_in()); });
    const MPI_Comm child = make_child(parent.comm, way, own != parts.end() ? *own : Ranks{});
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      relatives_.push_back({*part, part == own ? child : MPI_COMM_NULL});
    }
  }

  void check_and_free() {
    std::vector<std::pair<MPI_Comm, int>> own;
    for (std::size_t index = 0; index < relatives_.size(); ++index) {
      if (relatives_[index].comm == MPI_COMM_NULL) continue;
      EXPECT_EQ(members_of(relatives_[index].comm), relatives_[index].members);
      own.emplace_back(relatives_[index].comm, index);
    }
    expect_isolated(own);
  }

 private:
  enum class Way { dup, idup, split, create, create_group };
  struct Relative {
    Ranks members;
    MPI_Comm comm;
  };

  static MPI_Comm make_child(MPI_Comm parent, Way way, const Ranks& members) {
    MPI_Comm child = MPI_COMM_NULL;
    if (parent == MPI_COMM_NULL) return child;
    MPI_Group group = group_of(members);
    MPI_Request request = MPI_REQUEST_NULL;
    const auto place = static_cast<int>(std::ranges::find(members, rank_in()) - members.begin());
    switch (way) {
      case Way::dup: MPI_Comm_dup(parent, &child); break;
      case Way::idup: MPI_Comm_idup(parent, &child, &request); break;
      case Way::split: MPI_Comm_split(parent, members.front(), place - 3, &child); break;
      case Way::create: MPI_Comm_create(parent, group, &child); break;
      case Way::create_group: MPI_Comm_create_group(parent, group, 0, &child); break;
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Group_free(&group);
    return child;
  }

  std::mt19937 random_;
  std::vector<Relative> relatives_;
};

TEST(Communicator, RandomFamiliesHaveTheRightMembersAndNeverShareMessages) {
  for (const unsigned seed : {1U, 2U, 3U}) {
    Family family(seed);
    for (int child = 0; child < 500; ++child) family.grow();
    family.check_and_free();
  }
}

TEST(Communicator, AHundredThousandLiveAtOnceInLittleMemory) {
  constexpr std::size_t count = 100'000;
  std::vector<std::pair<MPI_Comm, int>> comms(count);
  const std::size_t before = mallinfo2().uordblks;
  for (std::size_t index = 0; index < count; ++index) comms[index] = {dup(MPI_COMM_WORLD), index};
  EXPECT_LE(mallinfo2().uordblks, before + count * 448);
  // The messages of a rank that is ahead would count too.
  MPI_Barrier(MPI_COMM_WORLD);
  expect_isolated(comms);
}

TEST(Communicator, CreatingAndFreeingLeavesNothingBehind) {
  const auto churn = [] {
    for (int round = 0; round < 2000; ++round) {
      MPI_Comm copy = dup(MPI_COMM_WORLD);
      MPI_Comm half = MPI_COMM_NULL;
      MPI_Comm_split(copy, rank_in() % 2, 0, &half);
      MPI_Barrier(half);
      MPI_Comm_free(&copy);
      MPI_Comm_free(&half);
    }
    return mallinfo2().uordblks;
  };
  const std::size_t warm = churn();
  // Links keep a varying number of frames until they are acknowledged.
  EXPECT_LE(churn(), warm + (ranks_per_node() < size_of() ? 500'000 : 30'000));
}

TEST(Communicator, PendingDuplicatesWaitForNoOtherRank) {
  // Rank 0 joins in only when all others have started more duplicates than a communicator has contexts for.
  MPI_Comm parent = dup(MPI_COMM_WORLD);
  if (rank_in() == 0) MPI_Barrier(MPI_COMM_WORLD);
  std::vector<std::pair<MPI_Comm, int>> comms;
  std::vector<MPI_Request> requests(600);
  for (MPI_Request& request : requests) {
    MPI_Comm_idup(parent, &comms.emplace_back(MPI_COMM_NULL, comms.size()).first, &request);
  }
  if (rank_in() != 0) MPI_Barrier(MPI_COMM_WORLD);
  comms.emplace_back(dup(parent), -1);
  MPI_Comm_free(&parent);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  expect_isolated(comms);
}

TEST(Communicator, ThreadsCreateFromTheSameGroupUnderTheirOwnTags) {
  const Ranks everyone = first_ranks(size_of());
  MPI_Group group = group_of(everyone);
  std::vector<std::pair<MPI_Comm, int>> comms(4 * 20);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      // The strings are alike in all but their last character.
      const std::string tag = std::string(MPI_MAX_STRINGTAG_LEN - 2, 'x') + std::to_string(thread);
      for (int index = thread; index < std::ssize(comms); index += 4) {
        comms[index].second = index;
        if (thread == 0) {
          MPI_Comm_create_group(MPI_COMM_WORLD, group, 7, &comms[index].first);
        } else {
          MPI_Comm_create_from_group(group, tag.c_str(), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comms[index].first);
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  MPI_Group_free(&group);
  expect_isolated(comms);
}

TEST(Communicator, SplitBreaksTiesByRankAndLeavesOutTheUndefined) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() == 1 ? MPI_UNDEFINED : 5, rank_in() == 0 ? 9 : -9, &comm);
  Ranks expected = ranks_where([](int rank) { return rank > 1; });
  expected.push_back(0);
  expect_members(comm, expected);
}

TEST(Communicator, CompareTellsFourLikenesses) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank_in(), &reversed);
  MPI_Comm copy = dup(MPI_COMM_WORLD);
  EXPECT_EQ(compare(copy, copy), MPI_IDENT);
  EXPECT_EQ(compare(copy, MPI_COMM_WORLD), MPI_CONGRUENT);
  EXPECT_EQ(compare(copy, reversed), size_of() > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
  EXPECT_EQ(compare(copy, MPI_COMM_SELF), size_of() > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
  MPI_Comm_free(&reversed);
  MPI_Comm_disconnect(&copy);
  EXPECT_EQ(copy, MPI_COMM_NULL);
}

TEST(Communicator, HintsAreKeptUntilChangedAndNotDuplicated) {
  const auto hint = [](MPI_Comm comm, const char* key) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Comm_get_info(comm, &info);
    return Hints(info).value(key);
  };
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, Hints("mpi_assert_no_any_tag", "true"), &comm);
  MPI_Comm_set_info(comm, Hints("mpi_assert_exact_length", "true"));
  MPI_Comm_set_info(comm, Hints("unknown", "true"));
  MPI_Comm copy = dup(comm);
  EXPECT_EQ(hint(comm, "mpi_assert_no_any_tag"), "true");
  EXPECT_EQ(hint(comm, "mpi_assert_exact_length"), "true");
  EXPECT_EQ(hint(comm, "unknown"), "");
  EXPECT_EQ(hint(copy, "mpi_assert_no_any_tag"), "false");
  EXPECT_EQ(hint(copy, "mpi_memory_alloc_kinds"), "mpi,system");
  MPI_Comm_free(&comm);
  MPI_Comm_free(&copy);
}

TEST(Communicator, AFailedDuplicateDeletesTheAttributesThatItHadCopied) {
  const ErrorsReturn errors_return;
  const auto refuse = [](MPI_Comm, int, void*, void*, void*, int*) -> int { return MPI_ERR_OTHER; };
  const auto count = [](MPI_Comm, int, void*, void* deletions) -> int {
    ++*static_cast<int*>(deletions);
    return MPI_SUCCESS;
  };
  int deletions = 0;
  int keys[2];
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count, &keys[0], &deletions);
  MPI_Comm_create_keyval(refuse, MPI_COMM_NULL_DELETE_FN, &keys[1], nullptr);
  MPI_Comm comm = dup(MPI_COMM_WORLD);
  for (int& key : keys) {
    MPI_Comm_set_attr(comm, key, nullptr);
    MPI_Comm_free_keyval(&key);
  }
  MPI_Comm copy = MPI_COMM_NULL;
  EXPECT_EQ(class_of(MPI_Comm_dup(comm, &copy)), MPI_ERR_OTHER);
  EXPECT_EQ(deletions, 1);
  MPI_Comm_free(&comm);
  EXPECT_EQ(deletions, 2);
}

MPI_Comm split_type(int type, MPI_Info info) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, type, -rank_in(), info, &comm);
  return comm;
}

TEST(Communicator, SplitsByWhatRanksShare) {
  Ranks reversed = first_ranks(size_of());
  std::ranges::reverse(reversed);
  const auto is_near = [](int rank) { return rank / ranks_per_node() == rank_in() / ranks_per_node(); };
  Ranks near = ranks_where(is_near, reversed);
  expect_members(split_type(MPI_COMM_TYPE_SHARED, MPI_INFO_NULL), near);
  for (const char* node : {"mpi_shared_memory", "hwloc://Machine", "machine"}) {
    expect_members(split_type(MPI_COMM_TYPE_HW_GUIDED, Hints("mpi_hw_resource_type", node)), near);
  }
  expect_members(split_type(MPI_COMM_TYPE_RESOURCE_GUIDED, Hints("mpi_pset_name", "mpi://WORLD")), reversed);
  expect_members(split_type(MPI_COMM_TYPE_RESOURCE_GUIDED, Hints("mpi_pset_name", "mpi://SELF")), {rank_in()});
  expect_members(split_type(MPI_COMM_TYPE_HW_GUIDED, Hints("mpi_hw_resource_type", "teapot")), {});
  expect_members(split_type(MPI_COMM_TYPE_HW_GUIDED, MPI_INFO_NULL), {});
  std::erase(near, 0);
  expect_members(split_type(rank_in() == 0 ? int{MPI_UNDEFINED} : MPI_COMM_TYPE_SHARED, MPI_INFO_NULL), near);
}

TEST(Communicator, AnUnguidedSplitGivesASmallerPartAndNamesItsResource) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Get_hw_resource_info(&info);
  const Hints resources(info);
  EXPECT_EQ(resources.value("hwloc://Machine"), "true");

  const Hints answer;
  const MPI_Comm unguided = split_type(MPI_COMM_TYPE_HW_UNGUIDED, answer);
  const Ranks members = members_of(unguided);
  EXPECT_LT(std::ssize(members), size_of());
  if (!members.empty()) {
    EXPECT_EQ(resources.value(answer.value("mpi_hw_resource_type").c_str()), "true");
  }
  expect_members(split_type(MPI_COMM_TYPE_HW_GUIDED, answer), members);
  expect_members(unguided, members);
}

TEST(Communicator, MistakesAreRefused) {
  const ErrorsReturn errors_return;
  MPI_Comm comm = MPI_COMM_WORLD;
  int size = 0;
  EXPECT_EQ(class_of(MPI_Comm_free(&comm)), MPI_ERR_COMM);
  EXPECT_EQ(class_of(MPI_Comm_split(MPI_COMM_WORLD, -5, 0, &comm)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Comm_split_type(MPI_COMM_WORLD, 12345, 0, MPI_INFO_NULL, &comm)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Comm_remote_size(MPI_COMM_WORLD, &size)), MPI_ERR_COMM);
  EXPECT_EQ(class_of(MPI_Intercomm_merge(MPI_COMM_WORLD, 0, &comm)), MPI_ERR_COMM);
  MPI_Group everyone = group_of(first_ranks(size_of()));
  if (size_of() > 1) {
    EXPECT_EQ(class_of(MPI_Comm_create(MPI_COMM_SELF, everyone, &comm)), MPI_ERR_GROUP);
  }
  MPI_Group_free(&everyone);
  MPI_Comm_get_parent(&comm);
  EXPECT_EQ(comm, MPI_COMM_NULL);
}

TEST(Group, CallsReachTheAlgebra) {
  const int last = size_of() - 1;
  MPI_Group world = group_of(first_ranks(size_of()));
  MPI_Group even = MPI_GROUP_NULL;
  MPI_Group made = MPI_GROUP_NULL;
  int every_other[1][3] = {{0, last, 2}};
  MPI_Group_range_incl(world, 1, every_other, &even);
  const Ranks odd_ranks = ranks_where([](int rank) { return rank % 2 == 1; });
  Ranks even_ranks = ranks_where([](int rank) { return rank % 2 == 0; });

  int answer = 0;
  MPI_Group_rank(even, &answer);
  EXPECT_EQ(answer, rank_in() % 2 == 0 ? rank_in() / 2 : MPI_UNDEFINED);
  MPI_Group_compare(world, even, &answer);
  EXPECT_EQ(answer, last == 0 ? MPI_IDENT : MPI_UNEQUAL);
  const int nobody = MPI_PROC_NULL;
  MPI_Group_translate_ranks(world, 1, &nobody, even, &answer);
  EXPECT_EQ(answer, MPI_PROC_NULL);

  MPI_Group_range_excl(world, 1, every_other, &made);
  EXPECT_EQ(take_members(made), odd_ranks);
  MPI_Group_difference(world, even, &made);
  EXPECT_EQ(take_members(made), odd_ranks);
  MPI_Group_excl(world, 1, &last, &made);
  EXPECT_EQ(take_members(made), first_ranks(last));
  MPI_Group_difference(even, world, &made);
  EXPECT_EQ(made, MPI_GROUP_EMPTY);
  MPI_Group_intersection(world, even, &made);
  EXPECT_EQ(take_members(made), even_ranks);
  MPI_Group_union(even, world, &made);
  even_ranks.insert(even_ranks.end(), odd_ranks.begin(), odd_ranks.end());
  EXPECT_EQ(take_members(made), even_ranks);
  MPI_Group_free(&even);
  MPI_Group_free(&world);
}

}  // namespace
}  // namespace ranks
