// Fortran's numeric kinds, as gfortran and flang have them.
#include <limits>
#include <map>
#include <mutex>
#include <tuple>

#include "kernel/datatype/predefined.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

struct Kind {
  int precision;
  int range;
  MPI_Datatype type;
};

constexpr int long_precision = std::numeric_limits<long double>::digits10;

// Narrowest first.
const Kind integer_kinds[] = {
    {0, 2, MPI_INTEGER1}, {0, 4, MPI_INTEGER2}, {0, 9, MPI_INTEGER4}, {0, 18, MPI_INTEGER8}, {0, 38, MPI_INTEGER16}};
const Kind real_kinds[] = {
    {6, 37, MPI_REAL4}, {15, 307, MPI_REAL8}, {long_precision, 4931, MPI_LONG_DOUBLE}, {33, 4931, MPI_REAL16}};
const Kind complex_kinds[] = {{6, 37, MPI_COMPLEX8},
                              {15, 307, MPI_COMPLEX16},
                              {long_precision, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
                              {33, 4931, MPI_COMPLEX32}};

struct KindCache {
  std::mutex mutex;
  std::map<std::tuple<int, int, int>, Ref<Datatype>> types;
};

Result<Ref<Datatype>> kind_type(int combiner, int precision, int range, const Datatype& named) {
  static auto& cache = *new KindCache;
  const std::lock_guard lock(cache.mutex);
  Ref<Datatype>& cached = cache.types[{combiner, precision, range}];
  if (cached == nullptr) {
    TypeBuilder builder(combiner);
    if (combiner != MPI_COMBINER_F90_INTEGER) builder.recipe.add_integer(precision);
    builder.recipe.add_integer(range);
    const Ref<Datatype> type = WEFT_TRY(builder.finish(TypeBuilder::shape_of(named), named));
    WEFT_TRY(TypeBuilder::make_permanent(*type));
    cached = type;
  }
  return cached;
}

// MPI_UNDEFINED is negative, so it asks for nothing.
Result<Ref<Datatype>> select_kind(int combiner, std::span<const Kind> kinds, int precision, int range) {
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED) {
    return fail(MPI_ERR_ARG, "a kind needs a precision or a range that is not MPI_UNDEFINED");
  }
  for (const Kind& kind : kinds) {
    if (precision <= kind.precision && range <= kind.range) {
      return kind_type(combiner, precision, range, named_type(kind.type));
    }
  }
  if (range > kinds.back().range) {
    return fail(MPI_ERR_ARG, "no kind has a range of {}; the most is {}", range, kinds.back().range);
  }
  return fail(MPI_ERR_ARG, "no kind has a precision of {}; the most is {}", precision, kinds.back().precision);
}

Result<Ref<Datatype>> with_size(int size, const char* class_name, std::initializer_list<MPI_Datatype> handles) {
  for (MPI_Datatype handle : handles) {
    if (named_type(handle).size() == size) return Ref<Datatype>(&named_type(handle));
  }
  return fail(MPI_ERR_ARG, "no {} type has {} bytes", class_name, size);
}

}  // namespace

Result<Ref<Datatype>> integer_kind(int range) {
  return select_kind(MPI_COMBINER_F90_INTEGER, integer_kinds, MPI_UNDEFINED, range);
}

Result<Ref<Datatype>> real_kind(int precision, int range) {
  return select_kind(MPI_COMBINER_F90_REAL, real_kinds, precision, range);
}

Result<Ref<Datatype>> complex_kind(int precision, int range) {
  return select_kind(MPI_COMBINER_F90_COMPLEX, complex_kinds, precision, range);
}

Result<Ref<Datatype>> sized_type(int type_class, int size) {
  switch (type_class) {
    case MPI_TYPECLASS_INTEGER:
      return with_size(size, "integer", {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16});
    case MPI_TYPECLASS_REAL: return with_size(size, "real", {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16});
    case MPI_TYPECLASS_COMPLEX:
      return with_size(size, "complex", {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32});
    default: return fail(MPI_ERR_ARG, "{} is not a type class", type_class);
  }
}

}  // namespace weft
