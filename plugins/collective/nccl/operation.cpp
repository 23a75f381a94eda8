#include "plugins/collective/nccl/operation.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace weft::nccl {
namespace {

std::optional<ncclDataType_t> type_of(const weft_reduction& reduction) {
  if (reduction.is_complex != 0) return {};
  if (reduction.number_class == WEFT_BRAIN_REAL) return ncclBfloat16;
  const bool real = reduction.number_class == WEFT_REAL;
  const bool has_sign = reduction.number_class == WEFT_SIGNED;
  switch (reduction.width) {
    case 1: return has_sign ? ncclInt8 : ncclUint8;
    case 2: return real ? std::optional(ncclFloat16) : std::nullopt;
    case 4: return real ? ncclFloat32 : has_sign ? ncclInt32 : ncclUint32;
    default: return real ? ncclFloat64 : has_sign ? ncclInt64 : ncclUint64;
  }
}

std::optional<ncclRedOp_t> operator_of(const weft_reduction& reduction) {
  switch (reduction.which) {
    case WEFT_SUM: return ncclSum;
    case WEFT_PRODUCT: return ncclProd;
    case WEFT_MINIMUM: return ncclMin;
    case WEFT_MAXIMUM: return ncclMax;
    default: return {};
  }
}

bool is_in_place(const weft_question& asked) { return (asked.flags & WEFT_IN_PLACE) != 0; }

bool can_reduce(const weft_device_operation& operation) {
  const weft_reduction& reduction = *operation.reduction;
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(operation.input) | reinterpret_cast<std::uintptr_t>(operation.output);
  return type_of(reduction) && operator_of(reduction) && addresses % reduction.width == 0;
}

// A gather, a scatter or an all-to-all. NCCL has calls of its own for these only from 2.28 on.
ncclResult_t exchange(const weft_device_operation& operation, ncclComm_t communicator, cudaStream_t stream) {
  const weft_question& asked = *operation.question;
  const bool is_root = asked.rank == asked.root;
  const bool spreads = asked.collective == WEFT_ALLTOALL || (asked.collective == WEFT_SCATTER && is_root);
  const bool collects = asked.collective == WEFT_ALLTOALL || (asked.collective == WEFT_GATHER && is_root);
  const std::size_t sent = asked.input_bytes / (spreads ? asked.size : 1);
  const std::size_t received = asked.output_bytes / (collects ? asked.size : 1);
  ncclResult_t result = ncclGroupStart();
  if (result != ncclSuccess) return result;
  const auto goes_well = [&] { return result == ncclSuccess || result == ncclInProgress; };
  for (int peer = 0; peer < asked.size && goes_well(); ++peer) {
    if (peer == asked.rank && is_in_place(asked)) continue;
    if (spreads || (peer == asked.root && sent > 0)) {
      const std::byte* const from = static_cast<const std::byte*>(operation.input) + (spreads ? peer * sent : 0);
      result = ncclSend(from, sent, ncclUint8, peer, communicator, stream);
    }
    if (goes_well() && (collects || (peer == asked.root && received > 0))) {
      std::byte* const to = static_cast<std::byte*>(operation.output) + (collects ? peer * received : 0);
      result = ncclRecv(to, received, ncclUint8, peer, communicator, stream);
    }
  }
  const ncclResult_t ended = ncclGroupEnd();
  return goes_well() ? ended : result;
}

ncclResult_t reduce(const weft_device_operation& operation, ncclComm_t communicator, cudaStream_t stream) {
  const weft_question& asked = *operation.question;
  const void* const from = is_in_place(asked) ? operation.output : operation.input;
  const std::size_t count = (is_in_place(asked) ? asked.output_bytes : asked.input_bytes) / operation.reduction->width;
  const ncclDataType_t type = *type_of(*operation.reduction);
  const ncclRedOp_t how = *operator_of(*operation.reduction);
  void* const to = operation.output;
  if (asked.collective == WEFT_REDUCE) return ncclReduce(from, to, count, type, how, asked.root, communicator, stream);
  if (asked.collective == WEFT_ALLREDUCE) return ncclAllReduce(from, to, count, type, how, communicator, stream);
  return ncclReduceScatter(from, to, count / asked.size, type, how, communicator, stream);
}

}  // namespace

bool can_express(const weft_device_operation& operation) {
  const weft_question& asked = *operation.question;
  switch (asked.collective) {
    case WEFT_BROADCAST:
    case WEFT_ALLGATHER:
    case WEFT_GATHER:
    case WEFT_SCATTER: return true;
    case WEFT_ALLTOALL: return !is_in_place(asked);
    case WEFT_REDUCE:
    case WEFT_ALLREDUCE: return can_reduce(operation);
    // In place, MPI wants the result at the start of the buffer and NCCL at the rank's own block.
    case WEFT_REDUCE_SCATTER_BLOCK: return !is_in_place(asked) && can_reduce(operation);
    default: return false;
  }
}

ncclResult_t enqueue(const weft_device_operation& operation, ncclComm_t communicator, cudaStream_t stream) {
  const weft_question& asked = *operation.question;
  if (operation.reduction != nullptr) return reduce(operation, communicator, stream);
  if (asked.collective == WEFT_BROADCAST) {
    // In place, the root's buffer is only read.
    void* const data = asked.rank == asked.root ? const_cast<void*>(operation.input) : operation.output;
    return ncclBroadcast(data, data, asked.input_bytes + asked.output_bytes, ncclUint8, asked.root, communicator,
                         stream);
  }
  if (asked.collective != WEFT_ALLGATHER) return exchange(operation, communicator, stream);
  const std::size_t each = asked.output_bytes / asked.size;
  const void* const from =
      is_in_place(asked) ? static_cast<const std::byte*>(operation.output) + asked.rank * each : operation.input;
  return ncclAllGather(from, operation.output, each, ncclUint8, communicator, stream);
}

}  // namespace weft::nccl
