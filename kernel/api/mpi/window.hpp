// The entry points of one-sided communication. The commonest are compiled into the bindings.
#pragma once

#include <string>
#include <string_view>

#include "kernel/api/mpi/attribute.hpp"
#include "kernel/api/mpi/check.hpp"
#include "kernel/api/mpi/error.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/window/window.hpp"

namespace weft::mpi {

Result<Ref<Window>> win_create(void* base, Bytes size, Bytes unit, const Info& hints, Communicator& comm);
Result<Ref<Window>> win_allocate(Bytes size, Bytes unit, const Info& hints, Communicator& comm, void*& base);
Result<Ref<Window>> win_allocate_shared(Bytes size, Bytes unit, const Info& hints, Communicator& comm, void*& base);
Result<Ref<Window>> win_create_dynamic(const Info& hints, Communicator& comm);
Result<> win_free(Window& window);
Result<> win_attach(Window& window, void* base, Bytes size);
Result<> win_detach(Window& window, const void* base);
Result<> win_shared_query(Window& window, Rank rank, Bytes& size, Bytes& unit, void*& base);
Result<Ref<Group>> win_get_group(const Window& window);
Result<> win_set_info(Window& window, const Info& hints);
Result<Ref<Info>> win_get_info(Window& window);

Result<> win_fence(int assertions, Window& window);
Result<> win_post(const Group& origins, int assertions, Window& window);
Result<> win_start(const Group& targets, int assertions, Window& window);
Result<> win_complete(Window& window);
Result<> win_wait(Window& window);
Result<bool> win_test(Window& window);
Result<> win_lock(int type, Rank target, int assertions, Window& window);
Result<> win_unlock(Rank target, Window& window);
Result<> win_lock_all(int assertions, Window& window);
Result<> win_unlock_all(Window& window);
Result<> win_flush(Rank target, Window& window);
Result<> win_flush_all(Window& window);
Result<> win_flush_local(Rank target, Window& window);
Result<> win_flush_local_all(Window& window);
Result<> win_sync(Window& window);

[[gnu::cold]] Error refuse_overflow(const char* source, Bytes size, const char* destination, Bytes room);
[[gnu::cold]] Error refuse_count(Count count, const Datatype& type);

[[gnu::always_inline]] inline Result<weft_window_place> place_at(Rank target, Bytes displacement, Count count,
                                                                 const Datatype& type, Window& window) {
  WEFT_TRY(window.epochs().admit(target));
  if (Bytes size = 0; __builtin_mul_overflow(count, type.size(), &size)) return refuse_count(count, type);
  return weft_window_place{number(target), displacement, to_plugin(Buffer(nullptr, count, type))};
}

// `request` is as in schemas/onesided.h.
[[gnu::always_inline]] inline Result<> put(const Buffer& origin, Rank target, Bytes displacement, Count count,
                                           const Datatype& type, Window& window, MPI_Request* request = nullptr) {
  if (target == no_process) return {};
  const weft_window_place to = WEFT_TRY(place_at(target, displacement, count, type, window));
  if (origin.size() > to.shape.size) return refuse_overflow("origin", origin.size(), "target", to.shape.size);
  const weft_buffer from = to_plugin(origin);
  return from.size == 0 ? Result<>() : window.ask(&weft_onesided_calls::put, &from, &to, request);
}

[[gnu::always_inline]] inline Result<> get(const Buffer& origin, Rank target, Bytes displacement, Count count,
                                           const Datatype& type, Window& window, MPI_Request* request = nullptr) {
  if (target == no_process) return {};
  const weft_window_place from = WEFT_TRY(place_at(target, displacement, count, type, window));
  if (from.shape.size > origin.size()) return refuse_overflow("target", from.shape.size, "origin", origin.size());
  const weft_buffer into = to_plugin(origin);
  return from.shape.size == 0 ? Result<>() : window.ask(&weft_onesided_calls::get, &into, &from, request);
}

Result<> accumulate(const RawBuffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    const Reduction& operation, Window& window, MPI_Request* request = nullptr);
Result<> get_accumulate(const RawBuffer& origin, const RawBuffer& result, Rank target, Bytes displacement, Count count,
                        const Datatype& type, const Reduction& operation, Window& window,
                        MPI_Request* request = nullptr);
Result<> compare_and_swap(const void* origin, const void* expected, void* result, const Datatype& type, Rank target,
                          Bytes displacement, Window& window);
Result<> fetch_and_op_slowly(const void* origin, void* result, const Datatype& type, Rank target, Bytes displacement,
                             const Reduction& operation, Window& window);

[[gnu::always_inline]] inline Result<> fetch_and_op(const void* origin, void* result, const Datatype& type, Rank target,
                                                    Bytes displacement, const Reduction& operation, Window& window) {
  const bool usual = target != no_process && type.predefined() && type.contiguous(1) && operation.predefined() &&
                     result != nullptr && (origin != nullptr || operation.which() == Operator::no_operation);
  if (!usual) return fetch_and_op_slowly(origin, result, type, target, displacement, operation, window);
  WEFT_TRY(window.epochs().admit(target));
  return window.ask(&weft_onesided_calls::update, origin, result, number(target), displacement,
                    from_handle<MPI_Op>(operation.handle()), from_handle<MPI_Datatype>(type.handle()));
}

Result<Handle> rput(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    Window& window);
Result<Handle> rget(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    Window& window);
Result<Handle> raccumulate(const RawBuffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                           const Reduction& operation, Window& window);
Result<Handle> rget_accumulate(const RawBuffer& origin, const RawBuffer& result, Rank target, Bytes displacement,
                               Count count, const Datatype& type, const Reduction& operation, Window& window);

}  // namespace weft::mpi
