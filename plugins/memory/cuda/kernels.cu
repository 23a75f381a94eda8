// The plugin's two kernels. It finds them by name.
#include "plugins/memory/cuda/work.hpp"

namespace {

__device__ weft::cuda::Share own_share() {
  return {std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x, std::int64_t{gridDim.x} * blockDim.x};
}

}  // namespace

extern "C" __global__ void weft_copy_kernel(const weft_copy copy) { weft::cuda::perform(copy, own_share()); }

extern "C" __global__ void weft_combine_kernel(const weft::cuda::Combination work) {
  weft::cuda::perform(work, own_share());
}
