// Regions are the memory that this rank has attached to a dynamic window. The first few are listed on the board too.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "plugins/onesided/board.hpp"

namespace weft::onesided {

// Used under the team's lock.
class Regions {
 public:
  explicit Regions(const Board& board) : board_(board) {}

  int attach(void* base, Bytes size);
  int detach(const void* base);
  // Whether these packed bytes all lie in attached memory. A datatype may reach into several regions.
  bool cover(const weft_buffer& elements, Bytes at, Bytes length) const;
  // The weft_memory_kind of elements that are covered.
  std::int32_t kind_of(const weft_buffer& elements) const {
    return has_had_devices_ ? services.datatypes->memory_kind(address_at(span_of(elements).first)) : WEFT_HOST_MEMORY;
  }

 private:
  static constexpr int unlisted = -1;
  struct Attached {
    Bytes size;
    int entry;
  };

  bool cover(Span span) const;
  int take_entry();

  const Board& board_;
  std::map<Bytes, Attached> attached_;  // by address
  std::multiset<Bytes> empty_;          // the addresses of those that have no byte, and so overlap nothing
  std::vector<int> free_entries_;
  bool has_had_devices_ = false;
};

// Finds the listed regions of one neighbour, and remembers the latest.
class RegionFinder {
 public:
  // False if no listed region holds the span.
  bool find(const Board& board, int seat, Span span);
  // These tell of the region that was found: whether it is mapped here, and how far from its owner's address.
  bool mapped() const { return mapping_ != nullptr; }
  Bytes shift() const { return number_of(mapping_) - region_.start; }

 private:
  Region region_{};
  void* mapping_ = nullptr;
  int entry_ = 0;
  Shelf<Region>::Version version_ = 0;
};

}  // namespace weft::onesided
