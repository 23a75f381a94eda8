// A window of 64-bit numbers in each of the ways that one can be made, for tests that hold on all of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/ranks/peer_ordered.hpp"
#include "tests/ranks/ranks.hpp"

namespace ranks {

using Number = std::int64_t;

// `mixed` has memory from MPI_Alloc_mem on even ranks only. A `crowded_dynamic` window has many other regions.
enum class Make { created, mixed, allocated, shared, dynamic, crowded_dynamic };

inline const auto every_make =
    testing::Values(Make::created, Make::mixed, Make::allocated, Make::shared, Make::dynamic, Make::crowded_dynamic);

inline std::string name_of_make(const testing::TestParamInfo<Make>& info) {
  constexpr const char* names[] = {"created", "mixed", "allocated", "shared", "dynamic", "crowded_dynamic"};
  return names[info.index];
}

// Zeroed. A shared one is over each node. A mixed one has another size and unit on each rank.
class Numbers {
 public:
  Numbers(Make make, long count) : make_(make) {
    if (make == Make::shared) {
      MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    } else {
      MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    }
    rank = rank_in(comm);
    size = size_of(comm);
    open((count + (make == Make::mixed ? rank : 0)) * 8);
    ordered_by_peers(data, count * sizeof(Number));
    std::fill_n(data, count, 0);
    MPI_Barrier(comm);
  }
  Numbers(const Numbers&) = delete;

  ~Numbers() {
    EXPECT_EQ(MPI_Win_free(&window), MPI_SUCCESS);
    MPI_Free_mem(from_mpi_);
    MPI_Comm_free(&comm);
  }

  // The displacement of a number.
  MPI_Aint at(int target, long index = 0) const {
    if (!bases_.empty()) return bases_[target] + 8 * index;
    return index * 8 / unit_of(target);
  }
  int next() const { return (rank + 1) % size; }
  int previous() const { return (rank + size - 1) % size; }

  MPI_Group group_of(const std::vector<int>& members) const {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group some = MPI_GROUP_NULL;
    MPI_Win_get_group(window, &all);
    MPI_Group_incl(all, static_cast<int>(members.size()), members.data(), &some);
    MPI_Group_free(&all);
    return some;
  }

  // In an epoch of a lock.
  Number fetch(int target, long index, Number operand, MPI_Op operation) const {
    Number former = -1;
    MPI_Fetch_and_op(&operand, &former, MPI_INT64_T, target, at(target, index), operation, window);
    MPI_Win_flush(target, window);
    return former;
  }

  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Win window = MPI_WIN_NULL;
  Number* data = nullptr;
  int rank = 0;
  int size = 0;

 private:
  int unit_of(int target) const { return make_ == Make::mixed ? 8 >> target % 3 : 8; }

  void open(MPI_Aint bytes) {
    if (make_ == Make::allocated || make_ == Make::shared) {
      (make_ == Make::shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(bytes, 8, MPI_INFO_NULL, comm, &data,
                                                                           &window);
      return;
    }
    if (make_ != Make::created && rank % 2 == 0) MPI_Alloc_mem(bytes, MPI_INFO_NULL, &from_mpi_);
    own_.resize(from_mpi_ == nullptr ? bytes / 8 : 0);
    data = from_mpi_ != nullptr ? static_cast<Number*>(from_mpi_) : own_.data();
    if (make_ < Make::dynamic) {
      MPI_Win_create(data, bytes, unit_of(rank), MPI_INFO_NULL, comm, &window);
      return;
    }
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
    others_.resize(make_ == Make::crowded_dynamic ? 300 : 1);
    for (char& other : others_) MPI_Win_attach(window, &other, 1);
    MPI_Win_attach(window, data, bytes);
    MPI_Aint base = 0;
    MPI_Get_address(data, &base);
    bases_.resize(size);
    MPI_Allgather(&base, 1, MPI_AINT, bases_.data(), 1, MPI_AINT, comm);
  }

  Make make_;
  std::vector<Number> own_;
  void* from_mpi_ = nullptr;
  std::vector<char> others_;
  std::vector<MPI_Aint> bases_;
};

}  // namespace ranks
