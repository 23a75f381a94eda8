// The heaps of MPI_Alloc_mem and MPI_Win_allocate, whose memory the other ranks of the node can map. Each is a few
// segments, each as large as all before it, that last as long as the process. So a peer maps each of them once, and
// never has to hear of a release. Any thread may call any of this, under any lock.
#pragma once

#include <cstddef>

#include "kernel/error/result.hpp"
#include "kernel/object/info.hpp"
#include "kernel/object/units.hpp"
#include "schemas/heap.h"

namespace weft::heap {

// What mpi_minimum_memory_alignment asks for, and at least a cache line.
Result<Bytes> alignment_in(const Info& hints);

// A child from fork gets a copy of the program's own blocks, and shares those of windows.
enum class Use : std::uint8_t { program, window };

// Gives private memory to a rank that is alone on its node, or that the system allows no more shared memory.
Result<void*> allocate(Use use, Bytes size, Bytes alignment);
// Ignores null. Fails with MPI_ERR_BASE for anything else that is not in use.
Result<> release(Use use, void* memory);

// Lets locate() find memory of the program's that the caller has mapped for good at `start`: all of `file`, shared.
Result<> adopt(void* start, int file);

// The segment's key is 0 unless all the bytes are in one of this process's. Takes no lock, and next to no time in a
// process that has none.
weft_heap_place locate(const void* address, Bytes size) noexcept;
// Where a place of any rank of this node is here. Null if it is private or cannot be mapped. The first call for a
// segment waits for its owner's service thread.
std::byte* reach(const weft_heap_place& place);

}  // namespace weft::heap
