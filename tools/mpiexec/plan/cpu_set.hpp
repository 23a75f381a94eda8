// CpuSet is a set of hardware threads, by the numbers that the operating system gives them.
#pragma once

#include <hwloc.h>

#include <memory>
#include <string>
#include <vector>

namespace weft::launch {

class CpuSet {
 public:
  CpuSet() : bits_(hwloc_bitmap_alloc()) {}
  explicit CpuSet(hwloc_const_cpuset_t bits) : bits_(hwloc_bitmap_dup(bits)) {}
  CpuSet(const CpuSet& other) : CpuSet(other.get()) {}
  CpuSet(CpuSet&&) noexcept = default;
  CpuSet& operator=(CpuSet&&) noexcept = default;

  // The affinity mask of this process.
  static CpuSet inherited();

  hwloc_cpuset_t get() const { return bits_.get(); }
  int size() const { return hwloc_bitmap_weight(get()); }
  bool intersects(const CpuSet& other) const { return hwloc_bitmap_intersects(get(), other.get()); }
  void add(const CpuSet& other) { hwloc_bitmap_or(get(), get(), other.get()); }
  void keep_only(const CpuSet& other) { hwloc_bitmap_and(get(), get(), other.get()); }

  // "0-3,8"
  std::string text() const;
  // As sched_setaffinity takes it.
  std::vector<unsigned long> words() const;

 private:
  struct Free {
    void operator()(hwloc_bitmap_t bits) const { hwloc_bitmap_free(bits); }
  };
  std::unique_ptr<hwloc_bitmap_s, Free> bits_;
};

}  // namespace weft::launch
