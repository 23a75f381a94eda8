// Reductions of data that lies on a device.
#pragma once

#include <optional>

#include "kernel/memory/device.hpp"
#include "kernel/reduction/reducer.hpp"

namespace weft {

// Nothing for a function of the program's, and for the numbers that only the host has, such as long double.
std::optional<weft_reduction> describe_for_device(const Reducer& reducer);

// Whether a device's kernels can work on the buffer as one run.
bool is_run_on(Device& device, const Buffer& buffer);

// inout = in op inout, where either buffer or both are on a device.
void accumulate_with_device(const Reducer& reducer, const Buffer& in, const Buffer& inout);

}  // namespace weft
