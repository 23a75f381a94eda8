#include "kernel/api/mpi/reduction.hpp"

#include "kernel/api/mpi/check.hpp"
#include "kernel/memory/device_reduction.hpp"

namespace weft::mpi {

Result<Ref<Reduction>> op_create(UserFunction function, bool commutative) {
  return make<Reduction>(std::move(function), commutative);
}

Result<> op_free(const Reduction& reduction) {
  if (reduction.predefined()) return fail(MPI_ERR_OP, "a predefined operation cannot be freed");
  return {};
}

Result<bool> op_commutative(const Reduction& reduction) { return reduction.commutative(); }

Result<> reduce_local(const void* in, void* inout, Count count, const Datatype& type, const Reduction& reduction) {
  auto* const handle = from_handle<MPI_Datatype>(type.handle());
  const Buffer left = WEFT_TRY(RawBuffer{in, count, handle, {"inbuf", "count", "datatype"}}.check());
  const Buffer right = WEFT_TRY(RawBuffer{inout, count, handle, {"inoutbuf", "count", "datatype"}}.check());
  if (in == inout && count * type.size() > 0) return fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer");
  const Reducer reducer = WEFT_TRY(reduction.resolve(type));
  if (left.on_device() || right.on_device()) {
    accumulate_with_device(reducer, left, right);
  } else {
    reducer.accumulate(in, inout, count);
  }
  return {};
}

}  // namespace weft::mpi
