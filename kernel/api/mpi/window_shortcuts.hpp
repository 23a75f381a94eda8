// The commonest calls on windows, such as a put of one run that both ends describe alike. See the API table's README.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/request/pool.hpp"
#include "kernel/window/window.hpp"

namespace weft::mpi::shortcut {

// Null unless an epoch allows access to that rank.
[[gnu::always_inline]] inline Window* open_to(int rank, MPI_Win handle) {
  Window* window = windows.find(reinterpret_cast<std::uintptr_t>(handle));
  return window != nullptr && window->epochs().admits(rank) ? window : nullptr;
}

[[gnu::always_inline]] inline bool put(const void* address, Count count, MPI_Datatype type, int target,
                                       Bytes displacement, Count target_count, MPI_Datatype target_type,
                                       MPI_Win handle) {
  if (type != target_type || count != target_count) return false;
  const Bytes size = plain_size(address, count, type);
  const Window* window = open_to(target, handle);
  return size > 0 && window != nullptr &&
         window->try_at_once(&weft_onesided_calls::put_at_once, address, size, target, displacement);
}

[[gnu::always_inline]] inline bool get(void* address, Count count, MPI_Datatype type, int target, Bytes displacement,
                                       Count target_count, MPI_Datatype target_type, MPI_Win handle) {
  if (type != target_type || count != target_count) return false;
  const Bytes size = plain_size(address, count, type);
  const Window* window = open_to(target, handle);
  return size > 0 && window != nullptr &&
         window->try_at_once(&weft_onesided_calls::get_at_once, address, size, target, displacement);
}

[[gnu::always_inline]] inline bool finished(MPI_Request* request) {
  *request = from_handle<MPI_Request>(RequestPool::finished_send);
  return true;
}

[[gnu::always_inline]] inline bool rput(const void* address, Count count, MPI_Datatype type, int target,
                                        Bytes displacement, Count target_count, MPI_Datatype target_type,
                                        MPI_Win handle, MPI_Request* request) {
  return request != nullptr && put(address, count, type, target, displacement, target_count, target_type, handle) &&
         finished(request);
}

[[gnu::always_inline]] inline bool rget(void* address, Count count, MPI_Datatype type, int target, Bytes displacement,
                                        Count target_count, MPI_Datatype target_type, MPI_Win handle,
                                        MPI_Request* request) {
  return request != nullptr && get(address, count, type, target, displacement, target_count, target_type, handle) &&
         finished(request);
}

[[gnu::always_inline]] inline bool accumulate(const void* address, Count count, MPI_Datatype type, int target,
                                              Bytes displacement, Count target_count, MPI_Datatype target_type,
                                              MPI_Op operation, MPI_Win handle) {
  if (type != target_type || count != target_count || count <= 0 || count > INT_MAX || devices_suspected())
    return false;
  const Window* window = open_to(target, handle);
  if (window == nullptr || !is_ordinary(address) || operation == MPI_NO_OP || operation == MPI_OP_NULL) return false;
  const weft_window_update update{address, nullptr, count, operation, type};
  return window->try_at_once(&weft_onesided_calls::update_at_once, &update, target, displacement);
}

[[gnu::always_inline]] inline bool fetch_and_op(const void* address, void* result, MPI_Datatype type, int target,
                                                Bytes displacement, MPI_Op operation, MPI_Win handle) {
  const Window* window = open_to(target, handle);
  if (window == nullptr || result == nullptr || operation == MPI_OP_NULL || devices_suspected()) return false;
  const weft_window_update update{address, result, 1, operation, type};
  return (address != nullptr || operation == MPI_NO_OP) &&
         window->try_at_once(&weft_onesided_calls::update_at_once, &update, target, displacement);
}

// Null also if this call is the one to breathe.
[[gnu::always_inline]] inline Window* unless_breathing(MPI_Win handle) {
  return --calls_until_breath > 0 ? windows.find(reinterpret_cast<std::uintptr_t>(handle)) : nullptr;
}

[[gnu::always_inline]] inline bool win_lock(int type, int target, int assertions, MPI_Win handle) {
  Window* window = windows.find(reinterpret_cast<std::uintptr_t>(handle));
  if (window == nullptr || assertions != 0 || (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE) ||
      !window->epochs().may_lock(target) ||
      !window->try_at_once(&weft_onesided_calls::lock_at_once, target, type == MPI_LOCK_EXCLUSIVE)) {
    return false;
  }
  window->epochs().note_lock(target, true);
  return true;
}

[[gnu::always_inline]] inline bool win_unlock(int target, MPI_Win handle) {
  Window* window = unless_breathing(handle);
  if (window == nullptr || !window->epochs().has_locked(target) ||
      !window->try_at_once(&weft_onesided_calls::unlock_at_once, target)) {
    return false;
  }
  window->epochs().note_lock(target, false);
  return true;
}

[[gnu::always_inline]] inline bool win_flush(int target, MPI_Win handle) {
  Window* window = unless_breathing(handle);
  return window != nullptr && window->epochs().may_flush(target) &&
         window->try_at_once(&weft_onesided_calls::flush_at_once, target);
}

[[gnu::always_inline]] inline bool win_flush_local(int target, MPI_Win handle) { return win_flush(target, handle); }

}  // namespace weft::mpi::shortcut
