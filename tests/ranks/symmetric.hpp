// Symmetric arrays of either kind, for tests of OpenSHMEM that hold on both.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <span>

#include "tests/ranks/peer_ordered.hpp"
#include "tests/ranks/ranks.hpp"

namespace ranks {

inline int me() { return shmem_my_pe(); }
inline int pes() { return shmem_n_pes(); }
inline int next_pe() { return (me() + 1) % pes(); }
inline int previous_pe() { return (me() + pes() - 1) % pes(); }

// With this variable set, a thread exists at the start, which keeps the global variables private.
inline bool globals_are_private() { return std::getenv("TEST_PRIVATE_GLOBALS") != nullptr; }

enum class Home { heap, globals };

inline const auto every_home = testing::Values(Home::heap, Home::globals);
inline std::string name_of_home(const testing::TestParamInfo<Home>& info) {
  return info.param == Home::heap ? "heap" : "globals";
}

// Zeroed. Both ends of its life are barriers. Only one at a time is among the globals.
class Longs : public std::span<long> {
 public:
  static constexpr std::size_t most = 1 << 17;

  Longs(Home home, std::size_t count)
      : span(home == Home::heap ? static_cast<long*>(shmem_malloc(count * sizeof(long))) : global, count) {
    ordered_by_peers(data(), size_bytes());
    std::ranges::fill(*this, 0);
    shmem_barrier_all();
  }
  Longs(const Longs&) = delete;
  ~Longs() { data() == global ? shmem_barrier_all() : shmem_free(data()); }

 private:
  static inline long global[most];
};

}  // namespace ranks
