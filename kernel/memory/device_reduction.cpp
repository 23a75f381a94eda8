#include "kernel/memory/device_reduction.hpp"

#include "kernel/reduction/kernels.hpp"

namespace weft {
namespace {

static_assert(static_cast<int>(Operator::logical_and) == WEFT_LOGICAL_AND);
static_assert(static_cast<int>(Operator::maximum_location) == WEFT_MAXIMUM_LOCATION);

weft_number_class class_of(Scalar scalar) {
  switch (scalar.category) {
    case Category::signed_integer: return WEFT_SIGNED;
    case Category::real: return WEFT_REAL;
    case Category::brain_real: return WEFT_BRAIN_REAL;
    default: return WEFT_UNSIGNED;
  }
}

// A reducer does not keep its operator, since that would cost every reduction on the host.
Operator operator_of(const Reducer& reducer, const Datatype& basic) {
  auto which = Operator::sum;
  while (which < Operator::replace && find_kernel(which, basic, best_instruction_set()) != reducer.kernel()) {
    which = static_cast<Operator>(static_cast<int>(which) + 1);
  }
  return which;
}

// False, with nothing done, if the device has no memory for the packed copies.
bool accumulate_on_device(const weft_reduction& reduction, const Buffer& in, const Buffer& inout) {
  Device& device = Device::of(inout.on_device() ? inout : in);
  const Bytes size = inout.size();
  const Buffer* const given[] = {&in, &inout};
  DeviceMemory copies[2];
  Buffer runs[] = {in, inout};
  for (const int side : {0, 1}) {
    if (is_run_on(device, *given[side])) continue;
    copies[side] = DeviceMemory(device, size);
    if (!copies[side]) return false;
    runs[side] = copies[side].buffer();
    copy(runs[side], *given[side], size);
  }
  Shuttle(device).start_combining(reduction, runs[1], runs[0], runs[1]);
  if (copies[1]) copy(inout, runs[1], size);
  return true;
}

}  // namespace

std::optional<weft_reduction> describe_for_device(const Reducer& reducer) {
  const Datatype* const basic = reducer.kernel() != nullptr ? reducer.type().basic() : nullptr;
  if (basic == nullptr) return {};
  const std::span<const Member> pair = basic->members();
  const Scalar scalar = pair.empty() ? basic->scalar() : pair[0].type->scalar();
  const Operator which = operator_of(reducer, *basic);
  const bool complex = scalar.complex && which == Operator::product;
  if (which == Operator::replace || scalar.category == Category::long_real || scalar.width > sizeof(double) ||
      (complex && scalar.width < sizeof(float))) {
    return {};
  }
  return weft_reduction{static_cast<int>(which), class_of(scalar), scalar.width, complex,
                        !pair.empty() && pair[1].type->scalar().floating()};
}

bool is_run_on(Device& device, const Buffer& buffer) {
  return buffer.on_device() && buffer.layout() == nullptr && &Device::of(buffer) == &device;
}

void accumulate_with_device(const Reducer& reducer, const Buffer& in, const Buffer& inout) {
  const std::optional<weft_reduction> reduction = describe_for_device(reducer);
  if (reduction && accumulate_on_device(*reduction, in, inout)) return;
  const Bytes size = inout.size();
  const auto left = std::make_unique_for_overwrite<std::byte[]>(size);
  const auto right = std::make_unique_for_overwrite<std::byte[]>(size);
  in.pack(0, left.get(), size);
  inout.pack(0, right.get(), size);
  reducer.combine(right.get(), left.get(), right.get(), size);
  inout.unpack(0, right.get(), size);
}

}  // namespace weft
