// Reduction is an MPI_Op: a predefined operator or a function of the program's.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>
#include <variant>

#include "kernel/reduction/reducer.hpp"

namespace weft {

enum class Operator : std::uint8_t {
  sum,
  product,
  minimum,
  maximum,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  logical_and,
  logical_or,
  logical_xor,
  minimum_location,
  maximum_location,
  replace,
  no_operation,
  user,
};

template <class Length>
using UserFunctionOf = std::function<void(void* in, void* inout, Length* length, MPI_Datatype* type)>;
using UserFunction = std::variant<UserFunctionOf<int>, UserFunctionOf<MPI_Count>>;

class Reduction : public Object {
 public:
  explicit Reduction(Operator which) : which_(which), commutative_(which < Operator::replace) {}
  Reduction(UserFunction function, bool commutative) : function_(std::move(function)), commutative_(commutative) {}

  Operator which() const { return which_; }
  bool commutative() const { return commutative_; }
  bool calls_program() const { return which_ == Operator::user; }

  // Fails with MPI_ERR_OP if the operator is not defined on `type`. A derived type counts as the one predefined type
  // that it is made of. Allocates and locks nothing for a predefined operator.
  [[gnu::always_inline]] Result<Reducer> resolve(const Datatype& type) const {
    const auto [kernel, exact] = recall(type);
    return kernel != nullptr ? Reducer(kernel, type, exact) : resolve_anew(type);
  }
  // The kernel that a predefined operator has been resolved to for a named type, or null; and whether it is exact.
  [[gnu::always_inline]] std::pair<CombineKernel, bool> recall(const Datatype& type) const {
    const Known* const known = known_for(type);
    if (known == nullptr) return {};
    const CombineKernel kernel = known->kernel.load(std::memory_order_acquire);
    return {kernel, known->exact.load(std::memory_order_relaxed)};
  }
  // The same for an accumulate, where the origin is on the left and the target on the right. It refuses user
  // functions, and takes MPI_REPLACE, which gives the left operand, and MPI_NO_OP, which gives the right.
  Result<Reducer> resolve_for_window(const Datatype& type) const;

 private:
  // What a predefined operator has been resolved to for a named type. The kernel is stored last.
  struct Known {
    std::atomic<CombineKernel> kernel;
    std::atomic<bool> exact;
  };
  // The standard ABI gives named types this many handles in a row.
  static constexpr std::uint32_t named_types = 256;

  Known* known_for(const Datatype& type) const {
    if (!type.predefined() || which_ >= Operator::replace) return nullptr;
    return &known_[static_cast<int>(which_)][static_cast<std::uint32_t>(type.handle()) % named_types];
  }
  Result<Reducer> resolve_anew(const Datatype& type) const;

  static Known known_[static_cast<int>(Operator::replace)][named_types];
  UserFunction function_;
  Operator which_ = Operator::user;
  bool commutative_;
};

extern HandleTable<Reduction> reductions;

// Binds the standard's handles. Idempotent and thread-safe.
void predefine_reductions();

}  // namespace weft
