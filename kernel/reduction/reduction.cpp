#include "kernel/reduction/reduction.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "kernel/reduction/kernels.hpp"
#include "kernel/reduction/user_call.hpp"

namespace weft {
namespace {

struct NamedOperator {
  MPI_Op handle;
  const char* name;
  Operator which;
};

const NamedOperator named_operators[] = {
    {MPI_SUM, "MPI_SUM", Operator::sum},
    {MPI_PROD, "MPI_PROD", Operator::product},
    {MPI_MIN, "MPI_MIN", Operator::minimum},
    {MPI_MAX, "MPI_MAX", Operator::maximum},
    {MPI_BAND, "MPI_BAND", Operator::bitwise_and},
    {MPI_BOR, "MPI_BOR", Operator::bitwise_or},
    {MPI_BXOR, "MPI_BXOR", Operator::bitwise_xor},
    {MPI_LAND, "MPI_LAND", Operator::logical_and},
    {MPI_LOR, "MPI_LOR", Operator::logical_or},
    {MPI_LXOR, "MPI_LXOR", Operator::logical_xor},
    {MPI_MINLOC, "MPI_MINLOC", Operator::minimum_location},
    {MPI_MAXLOC, "MPI_MAXLOC", Operator::maximum_location},
    {MPI_REPLACE, "MPI_REPLACE", Operator::replace},
    {MPI_NO_OP, "MPI_NO_OP", Operator::no_operation},
};

Error refuse(Operator which, const Datatype& type) {
  const char* name = std::ranges::find(named_operators, which, &NamedOperator::which)->name;
  if (which >= Operator::replace) return fail(MPI_ERR_OP, "{} is only for one-sided accumulation", name);
  if (type.basic() == nullptr) {
    return fail(MPI_ERR_OP, "{} is not defined on a datatype that mixes predefined types; use MPI_Op_create", name);
  }
  return fail(MPI_ERR_OP, "{} is not defined on {}", name, type.basic()->name().get());
}

void combine_nothing(std::byte*, const std::byte*, const std::byte*, Bytes) {}

void keep_left(std::byte* out, const std::byte* left, const std::byte* /*right*/, Bytes length) {
  if (out != left && length > 0) std::memmove(out, left, length);
}

void keep_right(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  keep_left(out, right, left, length);  // NOLINT(readability-suspicious-call-argument)
}

bool is_floating(const Datatype& basic) {
  return (basic.members().empty() ? basic : *basic.members()[0].type).scalar().floating();
}

}  // namespace

constinit HandleTable<Reduction> reductions;
constinit Reduction::Known Reduction::known_[static_cast<int>(Operator::replace)][named_types]{};

Result<Reducer> Reduction::resolve_anew(const Datatype& type) const {
  Reducer reducer;
  reducer.type_ = &type;
  reducer.commutative_ = commutative_;
  if (calls_program()) {
    auto& shown = const_cast<Datatype&>(type);  // only its count of holds changes
    WEFT_TRY(datatypes.publish(shown));
    reducer.call_ = std::make_shared<UserCall>(function_, shown);
    reducer.unit_ = std::max<Bytes>(type.size(), 1);
  } else if (const Datatype* basic = type.basic()) {
    reducer.kernel_ = find_kernel(which_, *basic, best_instruction_set());
    reducer.unit_ = basic->size();
    reducer.exact_ = !is_floating(*basic);
  } else if (type.size() == 0 && which_ < Operator::replace) {
    reducer.kernel_ = combine_nothing;
  }
  if (reducer.kernel_ == nullptr && reducer.call_ == nullptr) return refuse(which_, type);
  if (Known* known = known_for(type); known != nullptr && type.size() > 0) {
    known->exact.store(reducer.exact_, std::memory_order_relaxed);
    known->kernel.store(reducer.kernel_, std::memory_order_release);
  }
  return reducer;
}

Result<Reducer> Reduction::resolve_for_window(const Datatype& type) const {
  if (calls_program()) return fail(MPI_ERR_OP, "an accumulate takes only predefined operations");
  if (which_ < Operator::replace) return resolve(type);
  Reducer reducer;
  reducer.type_ = &type;
  reducer.commutative_ = false;
  reducer.exact_ = true;
  reducer.kernel_ = which_ == Operator::replace ? keep_left : keep_right;
  if (const Datatype* basic = type.basic()) reducer.unit_ = basic->size();
  return reducer;
}

void predefine_reductions() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const NamedOperator& named : named_operators) {
      reductions.predefine(to_handle(named.handle), new Reduction(named.which));
    }
  });
}

}  // namespace weft
