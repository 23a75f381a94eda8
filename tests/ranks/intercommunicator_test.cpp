#include <algorithm>

#include "membership.hpp"

namespace ranks {
namespace {

// Expects a working intercommunicator, or MPI_COMM_NULL if a side is empty, and frees it.
void expect_sides(MPI_Comm comm, const Ranks& local, const Ranks& remote) {
  ASSERT_EQ(comm == MPI_COMM_NULL, local.empty() || remote.empty());
  if (comm == MPI_COMM_NULL) return;
  EXPECT_EQ(members_of(comm), local);
  EXPECT_EQ(local[rank_in(comm)], rank_in());
  EXPECT_EQ(members_of(comm, MPI_Comm_remote_group), remote);
  EXPECT_EQ(roll_call(comm), remote);
  const int own = rank_in();
  std::vector<MPI_Request> sends(remote.size());
  for (int rank = 0; rank < std::ssize(remote); ++rank) MPI_Isend(&own, 1, MPI_INT, rank, 0, comm, &sends[rank]);
  for (std::size_t count = 0; count < remote.size(); ++count) {
    int sender = -1;
    MPI_Status status;
    MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status);
    EXPECT_EQ(sender, remote[status.MPI_SOURCE]);
  }
  MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
  MPI_Comm_free(&comm);
}

// Every third rank faces the others, whose ranks are not evenly spaced. The leaders are the last of each side.
class Intercommunicator : public testing::Test {
 protected:
  static bool left(int rank) { return rank % 3 == 1; }

  void SetUp() override {
    if (size_of() < 2) GTEST_SKIP() << "needs two ranks";
    MPI_Comm_split(MPI_COMM_WORLD, left(rank_in()) ? 1 : 0, 0, &side);
    // The bridge and the remote leader count only at the leader.
    const bool leads = rank_in() == local.back();
    MPI_Intercomm_create(side, size_of(side) - 1, leads ? MPI_COMM_WORLD : MPI_COMM_NULL, leads ? remote.back() : -7, 3,
                         &inter);
  }

  void TearDown() override {
    if (IsSkipped()) return;
    expect_sides(inter, local, remote);
    MPI_Comm_free(&side);
  }

  const Ranks local = ranks_where([](int rank) { return left(rank) == left(rank_in()); });
  const Ranks remote = ranks_where([](int rank) { return left(rank) != left(rank_in()); });
  MPI_Comm side = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
};

TEST_F(Intercommunicator, ThoseBesideTheRootOfAReductionMayNameAnyDatatype) {
  const int one = 1;
  int sum = 0;
  if (left(rank_in())) {
    MPI_Reduce(&one, nullptr, 1, MPI_INT, MPI_SUM, 0, inter);
  } else if (rank_in(inter) == 0) {
    MPI_Reduce(nullptr, &sum, 1, MPI_INT, MPI_SUM, MPI_ROOT, inter);
    EXPECT_EQ(sum, std::ssize(remote));
  } else {
    EXPECT_EQ(MPI_Reduce(nullptr, nullptr, 0, MPI_BYTE, MPI_SUM, MPI_PROC_NULL, inter), MPI_SUCCESS);
  }
}

TEST_F(Intercommunicator, IsMadeFromGroups) {
  MPI_Group own = group_of(local);
  MPI_Group other = group_of(remote);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Intercomm_create_from_groups(own, 0, rank_in() == local[0] ? other : MPI_GROUP_NULL, 0, "weft.test",
                                   MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  int likeness = 0;
  MPI_Comm_compare(comm, inter, &likeness);
  EXPECT_EQ(likeness, MPI_CONGRUENT);
  MPI_Comm_compare(comm, side, &likeness);
  EXPECT_EQ(likeness, MPI_UNEQUAL);
  expect_sides(comm, local, remote);
  MPI_Group_free(&own);
  MPI_Group_free(&other);
}

TEST_F(Intercommunicator, DuplicatesOfDuplicatesOutlastTheirContexts) {
  for (const bool blocking : {true, false}) {
    MPI_Comm parent = inter;
    for (int generation = 0; generation < 6; ++generation) {
      MPI_Comm child = MPI_COMM_NULL;
      MPI_Request request = MPI_REQUEST_NULL;
      blocking ? MPI_Comm_dup(parent, &child) : MPI_Comm_idup(parent, &child, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      if (parent != inter) expect_sides(parent, local, remote);
      parent = child;
    }
    MPI_Comm_disconnect(&parent);
  }
}

TEST_F(Intercommunicator, SplitJoinsEqualColoursOfBothSides) {
  const auto part = [](const Ranks& whole) {
    Ranks chosen = ranks_where([](int rank) { return rank / 2 % 2 == rank_in() / 2 % 2; }, whole);
    std::ranges::reverse(chosen);
    return chosen;
  };
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(inter, rank_in() / 2 % 2, -rank_in(), &comm);
  expect_sides(comm, part(local), part(remote));
}

TEST_F(Intercommunicator, CreateJoinsAGroupOfEachSide) {
  MPI_Group last = group_of({local.back()});
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_create(inter, last, &comm);
  expect_sides(comm, rank_in() == local.back() ? Ranks{rank_in()} : Ranks{}, {remote.back()});
  MPI_Group_free(&last);
}

TEST_F(Intercommunicator, MergePutsTheHighSideLast) {
  for (const bool left_is_high : {false, true}) {
    const bool high = left(rank_in()) == left_is_high;
    Ranks expected = high ? remote : local;
    std::ranges::copy(high ? local : remote, std::back_inserter(expected));
    MPI_Comm merged = MPI_COMM_NULL;
    MPI_Intercomm_merge(inter, high ? 17 : 0, &merged);
    expect_members(merged, expected);
  }
}

TEST_F(Intercommunicator, ALeadersMistakeFailsItsWholeGroup) {
  MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
  MPI_Comm comm = MPI_COMM_NULL;
  EXPECT_EQ(class_of(MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, size_of(), 0, &comm)), MPI_ERR_RANK);
  EXPECT_EQ(class_of(MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, local.back(), 0, &comm)), MPI_ERR_RANK);
  EXPECT_EQ(class_of(MPI_Intercomm_create(side, 0, MPI_COMM_NULL, 0, 0, &comm)), MPI_ERR_COMM);
}

}  // namespace
}  // namespace ranks
