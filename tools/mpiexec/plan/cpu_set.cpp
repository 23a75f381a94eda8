#include "tools/mpiexec/plan/cpu_set.hpp"

#include <sched.h>

#include <array>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

CpuSet CpuSet::inherited() {
  constexpr int most_cpus = 8192;  // that Linux can be built for
  std::array<unsigned long, most_cpus / (8 * sizeof(long))> words{};
  require(sched_getaffinity(0, sizeof words, reinterpret_cast<cpu_set_t*>(words.data())) == 0, "read the CPU mask");
  CpuSet mask;
  hwloc_bitmap_from_ulongs(mask.get(), words.size(), words.data());
  return mask;
}

std::string CpuSet::text() const {
  std::string list(hwloc_bitmap_list_snprintf(nullptr, 0, get()), '\0');
  hwloc_bitmap_list_snprintf(list.data(), list.size() + 1, get());
  return list;
}

std::vector<unsigned long> CpuSet::words() const {
  std::vector<unsigned long> words(hwloc_bitmap_nr_ulongs(get()));
  hwloc_bitmap_to_ulongs(get(), words.size(), words.data());
  return words;
}

}  // namespace weft::launch
