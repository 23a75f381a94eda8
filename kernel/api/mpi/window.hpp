// The entry points of one-sided communication.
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

// `request` is as in schemas/onesided.h.
Result<> put(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type, Window& window,
             MPI_Request* request = nullptr);
Result<> get(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type, Window& window,
             MPI_Request* request = nullptr);
Result<> accumulate(const RawBuffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    const Reduction& operation, Window& window, MPI_Request* request = nullptr);
Result<> get_accumulate(const RawBuffer& origin, const RawBuffer& result, Rank target, Bytes displacement, Count count,
                        const Datatype& type, const Reduction& operation, Window& window,
                        MPI_Request* request = nullptr);
Result<> compare_and_swap(const void* origin, const void* expected, void* result, const Datatype& type, Rank target,
                          Bytes displacement, Window& window);
Result<> fetch_and_op(const void* origin, void* result, const Datatype& type, Rank target, Bytes displacement,
                      const Reduction& operation, Window& window);

Result<Handle> rput(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    Window& window);
Result<Handle> rget(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    Window& window);
Result<Handle> raccumulate(const RawBuffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                           const Reduction& operation, Window& window);
Result<Handle> rget_accumulate(const RawBuffer& origin, const RawBuffer& result, Rank target, Bytes displacement,
                               Count count, const Datatype& type, const Reduction& operation, Window& window);

}  // namespace weft::mpi
