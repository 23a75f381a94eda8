#include "kernel/reduction/reducer.hpp"

#include <algorithm>
#include <array>

#include "kernel/datatype/buffer.hpp"
#include "kernel/reduction/user_call.hpp"

namespace weft {

void Reducer::combine_in_program(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) const {
  call_->combine(out, left, right, length);
}

void Reducer::accumulate(const void* in, void* inout, Count count) const {
  if (call_ != nullptr) return call_->accumulate(in, inout, count);
  const Buffer source(in, count, *type_);
  const Buffer target(inout, count, *type_);
  if (source.plain() && target.plain())
    return kernel_(target.address(), source.address(), target.address(), target.size());
  std::array<std::byte, staging_size> left;
  std::array<std::byte, staging_size> right;
  const Bytes step = staging_size / unit_ * unit_;
  for (Bytes done = 0; done < target.size(); done += step) {
    const Bytes part = std::min(step, target.size() - done);
    source.pack(done, left.data(), part);
    target.pack(done, right.data(), part);
    kernel_(right.data(), left.data(), right.data(), part);
    target.unpack(done, right.data(), part);
  }
}

}  // namespace weft
