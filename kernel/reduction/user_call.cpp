#include "kernel/reduction/user_call.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "kernel/datatype/pass.hpp"
#include "kernel/reduction/scratch.hpp"

namespace weft {
namespace {

// Unpacked copies span about this much at a time, so that they stay in the second cache.
constexpr Bytes batch_span = 65536;

}  // namespace

template <class Length>
void UserCall::call(const UserFunctionOf<Length>& function, const void* in, void* inout, Count count) const {
  for (Count done = 0; done < count;) {
    const Bytes offset = done * type_.extent();
    // Copies, since the function may write to them.
    auto length = static_cast<Length>(std::min<Count>(count - done, std::numeric_limits<Length>::max()));
    auto* handle = from_handle<MPI_Datatype>(type_.handle());
    done += length;
    function(pointer_to(address_of(in) + offset), pointer_to(address_of(inout) + offset), &length, &handle);
  }
}

void UserCall::accumulate(const void* in, void* inout, Count count) const {
  std::visit([&](const auto& function) { call(function, in, inout, count); }, function_);
}

void UserCall::combine(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) const {
  if (length == 0) return;
  const Count count = length / type_.size();
  const bool aligned = (address_of(out) | address_of(left)) % type_.alignment() == 0;
  if (type_.contiguous(count) && type_.extent() == type_.size() && aligned && out != left) {
    if (out != right) std::copy_n(right, length, out);
    const Bytes start = type_.true_lower_bound();
    return accumulate(pointer_to(address_of(left) - start), pointer_to(address_of(out) - start), count);
  }
  const Count batch = std::clamp<Count>(batch_span / std::max(std::abs(type_.extent()), type_.size()), 1, count);
  const Scratch in(type_, batch);
  const Scratch inout(type_, batch);
  for (Count done = 0; done < count; done += batch) {
    const Count elements = std::min(batch, count - done);
    const Bytes at = done * type_.size();
    const Bytes part = elements * type_.size();
    type_.unpack(in.base(), 0, left + at, part);
    type_.unpack(inout.base(), 0, right + at, part);
    accumulate(in.base(), inout.base(), elements);
    type_.pack(inout.base(), 0, out + at, part);
  }
}

}  // namespace weft
