// Each collective is one of MPI's, so it has the same plugins, swaps and reproducible sums. None needs symmetric
// memory.
#include <boost/container/small_vector.hpp>
#include <memory>
#include <numeric>

#include "kernel/api/mpi/collective.hpp"
#include "kernel/api/mpi/collective_shortcuts.hpp"
#include "kernel/api/shmem/space.hpp"
#include "kernel/schedule/collectives.hpp"

namespace weft::shmem {
namespace {

MPI_Comm handle_of(const Communicator& members) { return from_handle<MPI_Comm>(members.handle()); }

// Checks that there are `blocks` of them at that address.
Bytes size_at(Call call, const void* address, const char* name, std::size_t size, std::size_t blocks = 1) {
  if (bytes(size, blocks) > std::numeric_limits<Bytes>::max()) refuse(call, "so many elements fit no memory");
  if (size > 0) given(call, static_cast<const std::byte*>(address), name);
  return static_cast<Bytes>(size);
}

const void* unless_in_place(const void* from, const void* to, Bytes offset) {
  return from == static_cast<const std::byte*>(to) + offset ? MPI_IN_PLACE : from;
}

void gather_all(Call call, Communicator& members, void* to, const void* from, Bytes each) {
  if (mpi::shortcut::allgather(from, each, MPI_BYTE, to, each, MPI_BYTE, handle_of(members))) return;
  must(call, allgather(members.team(), from, to, each));
}

}  // namespace

int synchronize(Call call, Communicator& members) {
  if (!mpi::shortcut::barrier(handle_of(members))) must(call, weft::barrier(members.team()));
  return 0;
}

int barrier(Call call, Communicator& members) {
  finish_requests(call);
  return synchronize(call, members);
}

int broadcast_to_others(Call call, Communicator& members, void* to, const void* from, std::size_t size, int root) {
  if (root < 0 || root >= members.size()) refuse(call, "PE_root is {}, but {} PEs take part", root, members.size());
  if (size == 0) return 0;
  const bool is_root = root == number(members.rank());
  void* const data = is_root ? const_cast<void*>(from) : to;
  const Bytes length = size_at(call, data, is_root ? "source" : "dest", size);
  if (!mpi::shortcut::bcast(data, length, MPI_BYTE, root, handle_of(members))) {
    must(call, weft::broadcast(members.team(), data, length, Rank{root}));
  }
  return 0;
}

int broadcast(Call call, Communicator& members, void* to, const void* from, std::size_t size, int root) {
  broadcast_to_others(call, members, to, from, size, root);
  if (root == number(members.rank()) && to != from && size_at(call, to, "dest", size) > 0) std::memmove(to, from, size);
  return 0;
}

int collect(Call call, Communicator& members, void* to, const void* from, std::size_t size) {
  const Bytes own = size_at(call, from, "source", size, members.size());
  boost::container::small_vector<Bytes, 64> sizes(members.size());
  gather_all(call, members, sizes.data(), &own, sizeof own);
  if (std::ranges::count(sizes, own) == members.size()) return collect_alike(call, members, to, from, size);
  given(call, static_cast<std::byte*>(to), "dest");
  const Bytes before = std::reduce(sizes.begin(), sizes.begin() + number(members.rank()));
  must(call, allgatherv(members.team(), unless_in_place(from, to, before), own, to, {sizes.data(), sizes.size()}));
  return 0;
}

int collect_alike(Call call, Communicator& members, void* to, const void* from, std::size_t each) {
  size_at(call, to, "dest", each, members.size());
  const Bytes size = size_at(call, from, "source", each);
  if (size > 0) gather_all(call, members, to, unless_in_place(from, to, size * number(members.rank())), size);
  return 0;
}

int exchange(Call call, Communicator& members, void* to, const void* from, std::size_t each) {
  size_at(call, to, "dest", each, members.size());
  const Bytes size = size_at(call, from, "source", each);
  if (size > 0 && !mpi::shortcut::alltoall(from, size, MPI_BYTE, to, size, MPI_BYTE, handle_of(members))) {
    must(call, alltoall(members.team(), unless_in_place(from, to, 0), to, size));
  }
  return 0;
}

int exchange_strided(Call call, Communicator& members, void* to, const void* from, const Strided& each) {
  if (each.to_stride < 1 || each.from_stride < 1) {
    refuse(call, "dst and sst are {} and {}, but must be at least 1", each.to_stride, each.from_stride);
  }
  const std::size_t block = bytes(each.count, each.width);
  if (block == 0 || (each.to_stride == 1 && each.from_stride == 1)) return exchange(call, members, to, from, block);
  size_at(call, to, "dest", bytes(block, each.to_stride), members.size());
  size_at(call, from, "source", bytes(block, each.from_stride), members.size());
  const std::size_t count = each.count * members.size();
  const auto outgoing = std::make_unique_for_overwrite<std::byte[]>(count * each.width);
  const auto incoming = std::make_unique_for_overwrite<std::byte[]>(count * each.width);
  copy_strided(outgoing.get(), static_cast<const std::byte*>(from), {1, each.from_stride, count, each.width});
  exchange(call, members, incoming.get(), outgoing.get(), block);
  copy_strided(static_cast<std::byte*>(to), incoming.get(), {each.to_stride, 1, count, each.width});
  return 0;
}

int reduce(Call call, Communicator& members, void* to, const void* from, std::size_t count, MPI_Datatype type,
           MPI_Op operation) {
  const auto length = static_cast<Count>(count);
  if (length < 0) refuse(call, "nreduce is {}, but must not be negative", length);
  if (length == 0) return 0;
  size_at(call, to, "dest", count);
  size_at(call, from, "source", count);
  from = unless_in_place(from, to, 0);
  if (mpi::shortcut::allreduce(from, to, length, type, operation, handle_of(members))) return 0;
  must(call, mpi::allreduce(from, to, length, *datatypes.find(reinterpret_cast<std::uintptr_t>(type)),
                            *reductions.find(reinterpret_cast<std::uintptr_t>(operation)), members, {Form::blocking}));
  return 0;
}

}  // namespace weft::shmem
