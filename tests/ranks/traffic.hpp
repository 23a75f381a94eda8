// Buffers whose every byte can be checked, and the sizes at which one protocol hands over to the next.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/ranks/ranks.hpp"

namespace ranks {

using Bytes = std::vector<std::uint8_t>;

inline Bytes patterned(std::size_t size, std::uint32_t seed) {
  Bytes bytes(size);
  for (std::size_t at = 0; at < size; ++at) bytes[at] = (at * 0x9e3779b1 >> 11) + seed;
  return bytes;
}

inline constexpr int border_sizes[] = {0,    1,     8,     9,     40,     41,     256,    257,    4096,   4097,
                                       8193, 40000, 65536, 65537, 131072, 131073, 200001, 262144, 262145, 1300001};

inline int count_of(const MPI_Status& status, MPI_Datatype type = MPI_BYTE) {
  int count = 0;
  MPI_Get_count(&status, type, &count);
  return count;
}

// Ranks pair up as 0 and 1, 2 and 3, and so on. One that is left over is its own partner, and plays both parts.
class Pairs : public testing::Test {
 protected:
  void TearDown() override { MPI_Barrier(world); }

  // Returns once the partner's earlier messages have arrived.
  void meet() const {
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, partner, 999, nullptr, 0, MPI_BYTE, partner, 999, world, ignore);
  }

  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Status* ignore = MPI_STATUS_IGNORE;
  int rank = rank_in();
  int partner = (rank ^ 1) < size_of() ? rank ^ 1 : rank;
  bool sends = rank <= partner;
  bool receives = rank >= partner;
};

}  // namespace ranks
