// Puts MPI's collectives in NCCL's terms.
#pragma once

#include <nccl.h>

#include "schemas/device_mover.h"

namespace weft::nccl {

bool can_express(const weft_device_operation& operation);
// May answer ncclInProgress, as any call on a communicator that does not block.
ncclResult_t enqueue(const weft_device_operation& operation, ncclComm_t communicator, cudaStream_t stream);

}  // namespace weft::nccl
