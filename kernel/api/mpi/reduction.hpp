// The entry points for reduction operations.
#pragma once

#include "kernel/reduction/reduction.hpp"

namespace weft::mpi {

Result<Ref<Reduction>> op_create(UserFunction function, bool commutative);
Result<> op_free(const Reduction& reduction);
Result<bool> op_commutative(const Reduction& reduction);
Result<> reduce_local(const void* in, void* inout, Count count, const Datatype& type, const Reduction& reduction);

}  // namespace weft::mpi
