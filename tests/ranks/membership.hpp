// Describes groups and communicators by the world ranks of their members, for tests to compare with plain vectors.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "ranks.hpp"

namespace ranks {

using Ranks = std::vector<int>;

inline Ranks first_ranks(int count) {
  Ranks ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

inline Ranks ranks_where(auto wanted, Ranks ranks = first_ranks(size_of())) {
  std::erase_if(ranks, [&](int rank) { return !wanted(rank); });
  return ranks;
}

// Frees the group.
inline Ranks take_members(MPI_Group group) {
  MPI_Group world = MPI_GROUP_NULL;
  int size = 0;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_size(group, &size);
  Ranks members(size);
  MPI_Group_translate_ranks(group, size, first_ranks(size).data(), world, members.data());
  MPI_Group_free(&world);
  MPI_Group_free(&group);
  return members;
}

// None for MPI_COMM_NULL.
inline Ranks members_of(MPI_Comm comm, decltype(MPI_Comm_group) get_group = MPI_Comm_group) {
  MPI_Group group = MPI_GROUP_EMPTY;
  if (comm != MPI_COMM_NULL) get_group(comm, &group);
  return take_members(group);
}

inline MPI_Group group_of(const Ranks& members) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, static_cast<int>(members.size()), members.data(), &group);
  MPI_Group_free(&world);
  return group;
}

// The world ranks that really answer on a communicator: those of the remote group, if there is one.
inline Ranks roll_call(MPI_Comm comm) {
  int inter = 0;
  MPI_Comm_test_inter(comm, &inter);
  Ranks answers(members_of(comm, inter != 0 ? MPI_Comm_remote_group : MPI_Comm_group).size());
  const int own = rank_in();
  MPI_Allgather(&own, 1, MPI_INT, answers.data(), 1, MPI_INT, comm);
  return answers;
}

// Expects a working intracommunicator of these members, or MPI_COMM_NULL outside them, and frees it.
inline void expect_members(MPI_Comm comm, const Ranks& members) {
  const bool member = !ranks_where([](int rank) { return rank == rank_in(); }, members).empty();
  ASSERT_EQ(comm != MPI_COMM_NULL, member);
  if (!member) return;
  EXPECT_EQ(members_of(comm), members);
  EXPECT_EQ(roll_call(comm), members);
  MPI_Comm_free(&comm);
}

// An info object that lasts for one scope.
class Hints {
 public:
  Hints() { MPI_Info_create(&info_); }
  Hints(const char* key, const char* value) : Hints() { MPI_Info_set(info_, key, value); }
  explicit Hints(MPI_Info taken) : info_(taken) {}
  Hints(const Hints&) = delete;
  Hints& operator=(const Hints&) = delete;
  ~Hints() { MPI_Info_free(&info_); }

  operator MPI_Info() const { return info_; }
  // Empty if the key is not there.
  std::string value(const char* key) const {
    char text[MPI_MAX_INFO_VAL] = "";
    int room = sizeof text;
    int found = 0;
    MPI_Info_get_string(info_, key, &room, text, &found);
    return text;
  }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

}  // namespace ranks
