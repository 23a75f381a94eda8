// Loan is a block that its readers copy straight from the program's buffer. That is one copy where posts take two, but
// its writer has to wait until they are done.
#pragma once

#include "plugins/collective/node/region.hpp"
#include "schemas/heap.h"

namespace weft::node {

// Set before anything is lent.
extern const weft_sharing_services* sharing;
extern const weft_heap_services* heap;

struct Loan {
  // Of a region that is plain or empty.
  static Loan of(const Region& region);

  // Whether other ranks can map it, as they can the memory of MPI_Alloc_mem. The rest takes a system call to copy.
  bool is_mapped() const { return place.segment.key != 0; }
  // Copies as much as `to` holds. Fails, perhaps after a part, if this rank has no way to.
  bool copy_to(const Region& to, weft_peer lender) const;

  Bytes length;
  std::uint64_t address;
  weft_heap_place place;
};

}  // namespace weft::node
