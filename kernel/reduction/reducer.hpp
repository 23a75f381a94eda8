// Reducer is a reduction resolved for one datatype: made once for an operation, then cheap to apply.
#pragma once

#include <cstddef>
#include <memory>

#include "kernel/datatype/datatype.hpp"

namespace weft {

class UserCall;

// out = left op right over `length` packed bytes, at any alignment. `out` may be `left` or `right`.
using CombineKernel = void (*)(std::byte* out, const std::byte* left, const std::byte* right, Bytes length);

// Keeps alive all that it needs, the handle that a user function is shown included. Copyable and thread-safe.
class Reducer {
 public:
  Reducer() = default;

  bool commutative() const { return commutative_; }
  // Whether every order and grouping of the operands gives the same bits. Never so for a user function.
  bool exact() const { return exact_; }
  // Whether applying it runs a function of the program's, which the service thread must not do.
  bool calls_program() const { return call_ != nullptr; }
  // Packed data may be cut at multiples of this, which is never 0: the size of the predefined element, or of the
  // whole datatype for a user function.
  Bytes unit() const { return unit_; }
  const Datatype& type() const { return *type_; }
  // What combine() calls. Null for a user function.
  CombineKernel kernel() const { return kernel_; }

  // out = left op right over `length` packed bytes, a multiple of unit(). `out` may be `left` or `right`.
  // A user function is given unpacked copies, unless the type is contiguous and `out` is not `left`.
  void combine(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) const {
    if (kernel_ != nullptr) [[likely]] {
      kernel_(out, left, right, length);
    } else {
      combine_in_program(out, left, right, length);
    }
  }

  // inout = in op inout over `count` elements that lie as the datatype says, in host memory.
  void accumulate(const void* in, void* inout, Count count) const;

 private:
  friend class Reduction;

  Reducer(CombineKernel kernel, const Datatype& named, bool exact)
      : kernel_(kernel), unit_(named.size()), type_(&named), exact_(exact) {}

  void combine_in_program(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) const;

  CombineKernel kernel_ = nullptr;
  Bytes unit_ = 1;
  Ref<const Datatype> type_;
  std::shared_ptr<const UserCall> call_;
  bool commutative_ = true;
  bool exact_ = false;
};

}  // namespace weft
