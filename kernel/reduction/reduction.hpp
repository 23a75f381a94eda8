// Reduction is an MPI_Op: a predefined operator or a function of the program's.
#pragma once

#include <cstdint>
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

using UserFunction = std::variant<MPI_User_function*, MPI_User_function_c*>;

class Reduction : public Object {
 public:
  explicit Reduction(Operator which) : which_(which), commutative_(which < Operator::replace) {}
  Reduction(UserFunction function, bool commutative) : function_(function), commutative_(commutative) {}

  Operator which() const { return which_; }
  bool commutative() const { return commutative_; }
  bool calls_program() const { return which_ == Operator::user; }

  // Fails with MPI_ERR_OP if the operator is not defined on `type`. A derived type counts as the one predefined type
  // that it is made of. Allocates and locks nothing for a predefined operator.
  Result<Reducer> resolve(const Datatype& type) const;

 private:
  UserFunction function_;
  Operator which_ = Operator::user;
  bool commutative_;
};

extern HandleTable<Reduction> reductions;

// Binds the standard's handles. Idempotent and thread-safe.
void predefine_reductions();

}  // namespace weft
