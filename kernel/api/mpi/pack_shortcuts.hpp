// Packing and unpacking of plain data, which programs do field by field. See the API table's README.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/hook/call.hpp"

namespace weft::mpi::shortcut {

// Moves the position past the next `size` packed bytes, and gives where they lie. Null if anything is amiss.
template <class Position>
[[gnu::always_inline]] inline std::byte* take_packed(const void* packed, Position room, Position* position, Bytes size,
                                                     MPI_Comm handle) {
  if (size < 0 || packed == nullptr || position == nullptr || calls_watched()) return nullptr;
  const Position start = *position;
  if (start < 0 || start > room || size > room - start) return nullptr;
  if (communicators.find(reinterpret_cast<std::uintptr_t>(handle)) == nullptr) return nullptr;
  *position = static_cast<Position>(start + size);
  return pointer_to(address_of(packed) + start);
}

template <class Position>
[[gnu::always_inline]] inline bool pack(const void* address, Count count, MPI_Datatype type, void* packed,
                                        Position room, Position* position, MPI_Comm handle) {
  const Bytes size = plain_size(address, count, type);
  std::byte* const to = take_packed(packed, room, position, size, handle);
  if (to != nullptr) ipc::copy(to, static_cast<const std::byte*>(address), size);
  return to != nullptr;
}

template <class Position>
[[gnu::always_inline]] inline bool unpack(const void* packed, Position room, Position* position, void* address,
                                          Count count, MPI_Datatype type, MPI_Comm handle) {
  const Bytes size = plain_size(address, count, type);
  const std::byte* const from = take_packed(packed, room, position, size, handle);
  if (from != nullptr) ipc::copy(static_cast<std::byte*>(address), from, size);
  return from != nullptr;
}

}  // namespace weft::mpi::shortcut
