#include "kernel/api/shmem/heap.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "ipc/round_up.hpp"
#include "kernel/api/shmem/space.hpp"
#include "kernel/memory/free_space.hpp"

namespace weft::shmem {
namespace {

// No two blocks share a cache line.
constexpr std::size_t granule = ipc::cache_line;
constexpr std::size_t huge_page = 2 << 20;
// Beyond any address space, and low enough for the sums here.
constexpr std::size_t impossible = std::size_t{1} << 60;

class Heap {
 public:
  struct Block {
    std::size_t chunk;
    std::size_t size;
  };

  Result<> grow(std::size_t size, std::size_t alignment) {
    const std::size_t skipped = chunks_.empty() ? reserved_bytes : 0;
    size = round_up(size + skipped, huge_page);
    alignment = std::max(alignment, huge_page);
    std::byte* const start = WEFT_TRY(allocate_region(size, alignment));
    chunks_.emplace_back(Chunk{start, alignment}).free.add(skipped, static_cast<Bytes>(size - skipped));
    size_ += size;
    return {};
  }

  std::byte* take(std::size_t size, std::size_t alignment) {
    if (size >= impossible || alignment >= impossible) return nullptr;
    size = round_up(size, granule);
    for (std::size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
      if (std::byte* const block = take_from(chunk, size, alignment)) return block;
    }
    const bool grown = (size < size_ && grow(size_, alignment)) || grow(size, alignment);
    return grown ? take_from(chunks_.size() - 1, size, alignment) : nullptr;
  }

  Block block_at(Call call, const void* address) const {
    const auto found = blocks_.find(address);
    if (found == blocks_.end())
      refuse(call, "{} is no block of the symmetric heap, or has been freed already", address);
    return found->second;
  }

  // Frees what lies beyond `size`, which may be 0.
  void shorten(const void* address, std::size_t size) {
    size = round_up(size, granule);
    Block& block = blocks_.at(address);
    Chunk& chunk = chunks_[block.chunk];
    chunk.free.add(static_cast<const std::byte*>(address) - chunk.start + size, static_cast<Bytes>(block.size - size));
    block.size = size;
    if (size == 0) blocks_.erase(address);
  }

 private:
  struct Chunk {
    std::byte* start;
    std::size_t alignment;  // of its start on every PE
    FreeSpace free;         // by offset
  };

  std::byte* take_from(std::size_t index, std::size_t size, std::size_t alignment) {
    Chunk& chunk = chunks_[index];
    if (chunk.alignment < alignment) return nullptr;
    const auto offset = chunk.free.take(static_cast<Bytes>(size), static_cast<Bytes>(alignment));
    if (!offset) return nullptr;
    blocks_.emplace(chunk.start + *offset, Block{index, size});
    return chunk.start + *offset;
  }

  std::vector<Chunk> chunks_;
  std::unordered_map<const void*, Block> blocks_;
  std::size_t size_ = 0;
};

constinit Heap* heap = nullptr;

// Also a barrier. PEs that ask for different sizes all get the greatest, which keeps their heaps alike.
std::size_t agree_on(Call call, std::size_t size) {
  check_running(call);
  finish_requests(call);
  return greatest(call, size);
}

}  // namespace

std::size_t greatest(Call call, std::size_t own) {
  reduce(call, *space.world, &own, &own, 1, MPI_UINT64_T, MPI_MAX);
  return own;
}

void begin_heap(Call call, std::size_t size) {
  heap = new Heap;
  if (heap->grow(std::min(greatest(call, size), impossible), granule)) return;
  give_up(call, fail(MPI_ERR_NO_MEM, "{}", ("cannot make the symmetric heap: " + last_failure()).c_str()));
}

void end_heap() { delete std::exchange(heap, nullptr); }

void* allocate(Call call, std::size_t size, std::size_t alignment) {
  if (size == 0) return nullptr;
  size = agree_on(call, size);
  return std::has_single_bit(alignment) ? heap->take(size, std::max(alignment, granule)) : nullptr;
}

void* allocate_zeroes(Call call, std::size_t size) {
  void* const block = allocate(call, size, granule);
  if (block == nullptr) return nullptr;
  std::memset(block, 0, heap->block_at(call, block).size);
  synchronize(call, *space.world);
  return block;
}

void* reallocate(Call call, void* block, std::size_t size) {
  if (block == nullptr) return allocate(call, size, granule);
  size = agree_on(call, size);
  const std::size_t room = heap->block_at(call, block).size;
  if (size <= room) {
    if (room - size >= granule) heap->shorten(block, size);
    return size > 0 ? block : nullptr;
  }
  void* const moved = heap->take(size, granule);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, room);
  heap->shorten(block, 0);
  synchronize(call, *space.world);
  return moved;
}

void release(Call call, void* block) {
  if (block == nullptr) return;
  check_running(call);
  heap->block_at(call, block);
  barrier(call, *space.world);
  heap->shorten(block, 0);
}

}  // namespace weft::shmem
