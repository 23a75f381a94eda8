// UserCall applies a function of the program's to elements of one datatype.
#pragma once

#include <cstddef>

#include "kernel/reduction/reduction.hpp"

namespace weft {

class UserCall {
 public:
  // Takes over one hold on the type's handle, so that the function is shown the handle that the program passed even if
  // the program has freed it since.
  UserCall(UserFunction function, Datatype& type) : function_(std::move(function)), type_(type) {}
  UserCall(const UserCall&) = delete;
  UserCall& operator=(const UserCall&) = delete;
  ~UserCall() { datatypes.withdraw(type_); }

  // As the functions of Reducer with the same names.
  void accumulate(const void* in, void* inout, Count count) const;
  void combine(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) const;

 private:
  template <class Length>
  void call(const UserFunctionOf<Length>& function, const void* in, void* inout, Count count) const;

  UserFunction function_;
  Datatype& type_;
};

}  // namespace weft
