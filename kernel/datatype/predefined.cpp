// The named datatypes of the standard ABI. Fortran's have the sizes that gfortran and flang give them by default.
#include "kernel/datatype/predefined.hpp"

#include <array>
#include <mutex>
#include <type_traits>

#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

using enum Category;

constexpr Scalar sized(Category category, std::uint8_t width) { return {category, width, width}; }
constexpr Scalar complex_of(Scalar part) { return {part.category, part.width, part.external_width, true}; }
constexpr Scalar long_double{long_real, sizeof(long double), 16};

template <class T>
constexpr Scalar integer(std::uint8_t external_width) {
  return {std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T), external_width};
}

struct NamedScalar {
  MPI_Datatype handle;
  const char* name;
  Scalar scalar;
};

struct NamedPair {
  MPI_Datatype handle;
  const char* name;
  MPI_Datatype value;
  MPI_Datatype index;
};

const NamedScalar named_scalars[] = {
    {MPI_PACKED, "MPI_PACKED", sized(opaque, 1)},
    {MPI_BYTE, "MPI_BYTE", sized(byte, 1)},
    {MPI_WCHAR, "MPI_WCHAR", {opaque, sizeof(wchar_t), 2}},
    {MPI_CHAR, "MPI_CHAR", integer<char>(1)},
    {MPI_SIGNED_CHAR, "MPI_SIGNED_CHAR", integer<signed char>(1)},
    {MPI_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR", integer<unsigned char>(1)},
    {MPI_CHARACTER, "MPI_CHARACTER", integer<unsigned char>(1)},
    {MPI_SHORT, "MPI_SHORT", integer<short>(2)},
    {MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT", integer<unsigned short>(2)},
    {MPI_INT, "MPI_INT", integer<int>(4)},
    {MPI_UNSIGNED, "MPI_UNSIGNED", integer<unsigned>(4)},
    {MPI_LONG, "MPI_LONG", integer<long>(4)},
    {MPI_UNSIGNED_LONG, "MPI_UNSIGNED_LONG", integer<unsigned long>(4)},
    {MPI_LONG_LONG_INT, "MPI_LONG_LONG_INT", integer<long long>(8)},
    {MPI_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG", integer<unsigned long long>(8)},
    {MPI_AINT, "MPI_AINT", integer<MPI_Aint>(8)},
    {MPI_COUNT, "MPI_COUNT", integer<MPI_Count>(8)},
    {MPI_OFFSET, "MPI_OFFSET", integer<MPI_Offset>(8)},
    {MPI_INT8_T, "MPI_INT8_T", sized(signed_integer, 1)},
    {MPI_UINT8_T, "MPI_UINT8_T", sized(unsigned_integer, 1)},
    {MPI_INT16_T, "MPI_INT16_T", sized(signed_integer, 2)},
    {MPI_UINT16_T, "MPI_UINT16_T", sized(unsigned_integer, 2)},
    {MPI_INT32_T, "MPI_INT32_T", sized(signed_integer, 4)},
    {MPI_UINT32_T, "MPI_UINT32_T", sized(unsigned_integer, 4)},
    {MPI_INT64_T, "MPI_INT64_T", sized(signed_integer, 8)},
    {MPI_UINT64_T, "MPI_UINT64_T", sized(unsigned_integer, 8)},
    {MPI_C_BOOL, "MPI_C_BOOL", {logical, sizeof(bool), 1}},
    {MPI_CXX_BOOL, "MPI_CXX_BOOL", {logical, sizeof(bool), 1}},
    {MPI_FLOAT, "MPI_FLOAT", sized(real, 4)},
    {MPI_DOUBLE, "MPI_DOUBLE", sized(real, 8)},
    {MPI_LONG_DOUBLE, "MPI_LONG_DOUBLE", long_double},
    {MPI_C_COMPLEX, "MPI_C_COMPLEX", complex_of(sized(real, 4))},
    {MPI_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", complex_of(sized(real, 4))},
    {MPI_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", complex_of(sized(real, 8))},
    {MPI_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", complex_of(sized(real, 8))},
    {MPI_C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX", complex_of(long_double)},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX", complex_of(long_double)},
    {MPI_LOGICAL, "MPI_LOGICAL", sized(logical, 4)},
    {MPI_INTEGER, "MPI_INTEGER", sized(signed_integer, 4)},
    {MPI_REAL, "MPI_REAL", sized(real, 4)},
    {MPI_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", sized(real, 8)},
    {MPI_COMPLEX, "MPI_COMPLEX", complex_of(sized(real, 4))},
    {MPI_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", complex_of(sized(real, 8))},
    {MPI_LOGICAL1, "MPI_LOGICAL1", sized(logical, 1)},
    {MPI_LOGICAL2, "MPI_LOGICAL2", sized(logical, 2)},
    {MPI_LOGICAL4, "MPI_LOGICAL4", sized(logical, 4)},
    {MPI_LOGICAL8, "MPI_LOGICAL8", sized(logical, 8)},
    {MPI_LOGICAL16, "MPI_LOGICAL16", sized(logical, 16)},
    {MPI_INTEGER1, "MPI_INTEGER1", sized(signed_integer, 1)},
    {MPI_INTEGER2, "MPI_INTEGER2", sized(signed_integer, 2)},
    {MPI_INTEGER4, "MPI_INTEGER4", sized(signed_integer, 4)},
    {MPI_INTEGER8, "MPI_INTEGER8", sized(signed_integer, 8)},
    {MPI_INTEGER16, "MPI_INTEGER16", sized(signed_integer, 16)},
    {MPI_REAL2, "MPI_REAL2", sized(real, 2)},
    {MPI_REAL4, "MPI_REAL4", sized(real, 4)},
    {MPI_REAL8, "MPI_REAL8", sized(real, 8)},
    {MPI_REAL16, "MPI_REAL16", sized(real, 16)},
    {MPI_COMPLEX4, "MPI_COMPLEX4", complex_of(sized(real, 2))},
    {MPI_COMPLEX8, "MPI_COMPLEX8", complex_of(sized(real, 4))},
    {MPI_COMPLEX16, "MPI_COMPLEX16", complex_of(sized(real, 8))},
    {MPI_COMPLEX32, "MPI_COMPLEX32", complex_of(sized(real, 16))},
    {MPIX_C_FLOAT16, "MPIX_C_FLOAT16", sized(real, 2)},
    {MPIX_BFLOAT16, "MPIX_BFLOAT16", sized(brain_real, 2)},
};

const NamedPair named_pairs[] = {
    {MPI_FLOAT_INT, "MPI_FLOAT_INT", MPI_FLOAT, MPI_INT},
    {MPI_DOUBLE_INT, "MPI_DOUBLE_INT", MPI_DOUBLE, MPI_INT},
    {MPI_LONG_INT, "MPI_LONG_INT", MPI_LONG, MPI_INT},
    {MPI_2INT, "MPI_2INT", MPI_INT, MPI_INT},
    {MPI_SHORT_INT, "MPI_SHORT_INT", MPI_SHORT, MPI_INT},
    {MPI_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", MPI_LONG_DOUBLE, MPI_INT},
    {MPI_2REAL, "MPI_2REAL", MPI_REAL, MPI_REAL},
    {MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
    {MPI_2INTEGER, "MPI_2INTEGER", MPI_INTEGER, MPI_INTEGER},
};

Datatype& bind(MPI_Datatype handle, Datatype& type) {
  datatypes.predefine(to_handle(handle), &type);
  return type;
}

void define_legacy_types() {
  static auto& types = *new std::array<Datatype, 4>;
  std::size_t next = 0;
  const auto define = [&](Handle handle) -> Datatype& {
    return bind(from_handle<MPI_Datatype>(handle), types[next++]);
  };
  TypeBuilder::define_empty(define(legacy_type::lower_bound), "MPI_LB");
  TypeBuilder::define_empty(define(legacy_type::upper_bound), "MPI_UB");
  const Datatype& single = named_type(MPI_COMPLEX);
  const Datatype& twice = named_type(MPI_DOUBLE_COMPLEX);
  TypeBuilder::define_pair(define(legacy_type::two_complex), "MPI_2COMPLEX", single, single);
  TypeBuilder::define_pair(define(legacy_type::two_double_complex), "MPI_2DOUBLE_COMPLEX", twice, twice);
}

void define_all() {
  static auto& types = *new std::array<Datatype, std::size(named_scalars) + std::size(named_pairs)>;
  std::size_t next = 0;
  for (const auto& [handle, name, scalar] : named_scalars)
    TypeBuilder::define_scalar(bind(handle, types[next++]), name, scalar);
  for (const auto& [handle, name, value, index] : named_pairs) {
    TypeBuilder::define_pair(bind(handle, types[next++]), name, named_type(value), named_type(index));
  }
  for (const Datatype& type : types) plain_types.sizes[static_cast<std::size_t>(type.handle())] = type.plain_size();
  define_legacy_types();
}

}  // namespace

void predefine_datatypes() {
  static std::once_flag once;
  std::call_once(once, define_all);
}

Ref<Datatype> pair_type(const Datatype& value, const Datatype& index) {
  for (const NamedPair& pair : named_pairs) {
    if (&named_type(pair.value) == &value && &named_type(pair.index) == &index) return &named_type(pair.handle);
  }
  return nullptr;
}

}  // namespace weft
