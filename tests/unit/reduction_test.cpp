// The predefined operators against plain loops, on every instruction set that this machine has.
#include "kernel/reduction/reduction.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <climits>
#include <cmath>
#include <functional>
#include <random>

#include "kernel/datatype/number.hpp"
#include "kernel/reduction/kernels.hpp"

namespace weft {
namespace {

using enum Operator;
using Packed = std::vector<std::byte>;
// Writes the expected result for one element, and says whether those are the only right bits.
using Reference = std::function<bool(std::byte* out, const std::byte* left, const std::byte* right)>;

std::mt19937_64 random_bits(1);

// Often an edge: 0, the extremes, both zeros, infinities, and NaNs that differ.
template <class T>
void draw(std::byte* to) {
  const std::uint64_t choice = random_bits() % 16;
  if constexpr (static_cast<T>(0.5) == 0) {
    const T top_bit = static_cast<T>(static_cast<unsigned __int128>(1) << (8 * sizeof(T) - 1));
    const T edges[] = {0, 0, 0, 1, static_cast<T>(-1), top_bit, static_cast<T>(~top_bit)};
    store(to, choice < 7 ? edges[choice]
                         : static_cast<T>(static_cast<unsigned __int128>(random_bits()) << 64 | random_bits()));
  } else {
    const double edges[] = {0.0, -0.0, 1.0, INFINITY, -INFINITY, NAN, -NAN, std::bit_cast<double>(0x7ffc000000000000)};
    store(to, static_cast<T>(choice < 8 ? edges[choice] : std::uniform_real_distribution(-99.0, 99.0)(random_bits)));
  }
}

// Tries every length up to a few vectors, at odd addresses, with the result apart from the operands and over each.
void expect_kernels_match(Operator which, MPI_Datatype handle, void (*fill)(std::byte*), const Reference& reference) {
  predefine_datatypes();
  const Datatype& type = named_type(handle);
  const Bytes size = type.size();
  const Bytes longest = (200 / size + 24) * size;
  Packed left(longest), right(longest), expected(longest), plain(longest);
  for (Bytes at = 0; at < longest; at += size) fill(&left[at]), fill(&right[at]);
  const CombineKernel scalar_kernel = find_kernel(which, type, InstructionSet::scalar);
  ASSERT_NE(scalar_kernel, nullptr) << type.name().get();
  scalar_kernel(expected.data(), left.data(), right.data(), longest);
  for (Bytes at = 0; at < longest; at += size) {
    if (!reference(&plain[at], &left[at], &right[at])) continue;
    ASSERT_EQ(std::memcmp(&plain[at], &expected[at], size), 0) << type.name().get() << " operator " << int(which);
  }
  for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
    const CombineKernel kernel = find_kernel(which, type, static_cast<InstructionSet>(set));
    for (Bytes length = 0; length <= longest; length += size) {
      for (int target = 0; target < 3; ++target) {
        std::array<Packed, 3> room;
        std::array<std::byte*, 3> place{};
        for (int index = 0; index < 3; ++index) {
          room[index].assign(longest + 128, std::byte{0xa5});
          place[index] = &room[index][random_bits() % 64];
        }
        std::copy_n(left.begin(), length, place[0]);
        std::copy_n(right.begin(), length, place[1]);
        Packed wanted = room[target];
        std::copy_n(expected.begin(), length, wanted.begin() + (place[target] - room[target].data()));
        kernel(place[target], place[0], place[1], length);
        ASSERT_TRUE(room[target] == wanted)
            << type.name().get() << " operator " << int(which) << " instruction set " << set << " length " << length;
      }
    }
  }
}

template <class T>
void expect_operator(Operator which, MPI_Datatype type, T (*compute)(T, T)) {
  expect_kernels_match(which, type, draw<T>, [=](std::byte* out, const std::byte* left, const std::byte* right) {
    const T result = compute(load<T>(left), load<T>(right));
    store(out, result);
    // Which of two NaNs a sum keeps is the compiler's choice.
    return !std::isnan(static_cast<double>(load<T>(left))) || !std::isnan(static_cast<double>(load<T>(right)));
  });
}

template <class T>
void expect_logical(std::initializer_list<MPI_Datatype> types) {
  for (MPI_Datatype type : types) {
    expect_operator<T>(logical_and, type, [](T left, T right) -> T { return left && right; });
    expect_operator<T>(logical_or, type, [](T left, T right) -> T { return left || right; });
    expect_operator<T>(logical_xor, type, [](T left, T right) -> T { return !left != !right; });
  }
}

template <class T>
void expect_bitwise(MPI_Datatype type) {
  expect_operator<T>(bitwise_and, type, [](T left, T right) -> T { return left & right; });
  expect_operator<T>(bitwise_or, type, [](T left, T right) -> T { return left | right; });
  expect_operator<T>(bitwise_xor, type, [](T left, T right) -> T { return left ^ right; });
}

template <class T>
void expect_integer(std::initializer_list<MPI_Datatype> types) {
  using Wide = unsigned __int128;
  for (MPI_Datatype type : types) {
    expect_operator<T>(sum, type, [](T left, T right) { return T(Wide(left) + Wide(right)); });
    expect_operator<T>(product, type, [](T left, T right) { return T(Wide(left) * Wide(right)); });
    expect_operator<T>(minimum, type, [](T left, T right) { return std::min(left, right); });
    expect_operator<T>(maximum, type, [](T left, T right) { return std::max(left, right); });
    expect_bitwise<T>(type);
  }
  expect_logical<T>(types);
}

// Compares by IEEE 754's total order, in which -0 is below +0.
template <class T, bool Greatest>
T extreme(T left, T right) {
  const auto wide_left = static_cast<double>(left);
  const auto wide_right = static_cast<double>(right);
  if (std::isnan(wide_left) || std::isnan(wide_right)) return std::isnan(wide_left) ? left : right;
  return std::is_lt(std::strong_order(wide_left, wide_right)) == Greatest ? right : left;
}

template <class T>
void expect_real(std::initializer_list<MPI_Datatype> types) {
  for (MPI_Datatype type : types) {
    expect_operator<T>(sum, type, [](T left, T right) -> T { return left + right; });
    expect_operator<T>(product, type, [](T left, T right) -> T { return left * right; });
    expect_operator<T>(minimum, type, extreme<T, false>);
    expect_operator<T>(maximum, type, extreme<T, true>);
  }
}

template <class First, class Second>
void draw_both(std::byte* to) {
  draw<First>(to);
  draw<Second>(to + sizeof(First));
}

template <class T>
void expect_complex(std::initializer_list<MPI_Datatype> types) {
  for (MPI_Datatype type : types) {
    for (const Operator which : {sum, product}) {
      expect_kernels_match(
          which, type, draw_both<T, T>, [=](std::byte* out, const std::byte* left, const std::byte* right) {
            const auto [a, b] = load<std::array<T, 2>>(left);
            const auto [c, d] = load<std::array<T, 2>>(right);
            const volatile T ac = a * c, bd = b * d, ad = a * d, bc = b * c;  // each rounded, never fused
            const T real = which == sum ? a + c : ac - bd;
            const T imaginary = which == sum ? b + d : ad + bc;
            store(out, real);
            store(out + sizeof(T), imaginary);
            return !std::isnan(static_cast<double>(real)) && !std::isnan(static_cast<double>(imaginary));
          });
    }
  }
}

template <class Value, class Index>
void expect_location(MPI_Datatype type) {
  for (const Operator which : {minimum_location, maximum_location}) {
    expect_kernels_match(
        which, type, draw_both<Value, Index>, [=](std::byte* out, const std::byte* left, const std::byte* right) {
          const auto rank = [&](const std::byte* pair) {
            const auto value = static_cast<long double>(load<Value>(pair));
            const long double order = std::isnan(value) ? 0 : which == minimum_location ? value : -value;
            return std::tuple(!std::isnan(value), order, load<Index>(pair + sizeof(Value)));
          };
          std::copy_n(rank(left) <= rank(right) ? left : right, sizeof(Value) + sizeof(Index), out);
          return true;
        });
  }
}

TEST(Operators, IntegersWrapAndCompareByTheirSign) {
  expect_integer<std::int8_t>({MPI_INT8_T, MPI_SIGNED_CHAR, MPI_INTEGER1});
  expect_integer<std::uint8_t>({MPI_UINT8_T, MPI_UNSIGNED_CHAR, MPI_CHARACTER});
  expect_integer<std::conditional_t<std::is_signed_v<char>, std::int8_t, std::uint8_t>>({MPI_CHAR});
  expect_integer<std::int16_t>({MPI_INT16_T, MPI_SHORT, MPI_INTEGER2});
  expect_integer<std::uint16_t>({MPI_UINT16_T, MPI_UNSIGNED_SHORT});
  expect_integer<std::int32_t>({MPI_INT32_T, MPI_INT, MPI_INTEGER, MPI_INTEGER4});
  expect_integer<std::uint32_t>({MPI_UINT32_T, MPI_UNSIGNED});
  expect_integer<std::int64_t>({MPI_INT64_T, MPI_LONG, MPI_LONG_LONG, MPI_INTEGER8, MPI_AINT, MPI_COUNT, MPI_OFFSET});
  expect_integer<std::uint64_t>({MPI_UINT64_T, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG});
  expect_integer<__int128>({MPI_INTEGER16});
}

TEST(Operators, BytesAndLogicalsHaveTheirOwn) {
  expect_bitwise<std::uint8_t>(MPI_BYTE);
  expect_logical<std::uint8_t>({MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL1});
  expect_logical<std::uint16_t>({MPI_LOGICAL2});
  expect_logical<std::uint32_t>({MPI_LOGICAL, MPI_LOGICAL4});
  expect_logical<std::uint64_t>({MPI_LOGICAL8});
  expect_logical<__int128>({MPI_LOGICAL16});
}

TEST(Operators, RealsGiveTheSameBitsEverywhere) {
  for (int round = 0; round < 8; ++round) {
    expect_real<float>({MPI_FLOAT, MPI_REAL, MPI_REAL4});
    expect_real<double>({MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8});
    expect_real<Half>({MPI_REAL2, MPIX_C_FLOAT16});
    expect_real<BrainFloat>({MPIX_BFLOAT16});
  }
  expect_real<long double>({MPI_LONG_DOUBLE});
  expect_real<Quad>({MPI_REAL16});
}

TEST(Operators, BrainFloatsRoundToTheNearestAndTiesToEven) {
  // From 256 on, they are 2 apart.
  for (const auto& [exact, rounded] :
       {std::pair{257.0F, 256.0F}, {257.5F, 258.0F}, {259.0F, 260.0F}, {-259.0F, -260.0F}}) {
    EXPECT_EQ(static_cast<float>(BrainFloat(exact)), rounded);
  }
}

TEST(Operators, ComplexProductsRoundEachStep) {
  expect_complex<Half>({MPI_COMPLEX4});
  expect_complex<float>({MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8});
  expect_complex<double>({MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16});
  expect_complex<long double>({MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX});
  expect_complex<Quad>({MPI_COMPLEX32});
}

TEST(Operators, TiesGoToTheLowerIndex) {
  expect_location<float, int>(MPI_FLOAT_INT);
  expect_location<double, int>(MPI_DOUBLE_INT);
  expect_location<long double, int>(MPI_LONG_DOUBLE_INT);
  expect_location<short, int>(MPI_SHORT_INT);
  expect_location<long, int>(MPI_LONG_INT);
  expect_location<int, int>(MPI_2INT);
  expect_location<int, int>(MPI_2INTEGER);
  expect_location<float, float>(MPI_2REAL);
  expect_location<double, double>(MPI_2DOUBLE_PRECISION);
}

TEST(Operators, OnlyWindowsReplaceAndKeep) {
  predefine_datatypes();
  const Datatype& type = named_type(MPI_INT);
  for (const auto& [which, expected] : {std::pair{replace, 3}, {no_operation, 4}, {sum, 7}}) {
    const int origin = 3;
    int target = 4;
    Reduction(which).resolve_for_window(type).take().accumulate(&origin, &target, 1);
    EXPECT_EQ(target, expected);
    EXPECT_EQ(static_cast<bool>(Reduction(which).resolve(type)), which == sum);
  }
}

MPI_Datatype shown_type;
std::vector<int> shown_lengths;

// On ints that lie an extent apart.
void subtract(void* in, void* inout, int* length, MPI_Datatype* type) {
  shown_type = *type;
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(*type, &lower_bound, &extent);
  EXPECT_EQ((reinterpret_cast<std::uintptr_t>(in) | reinterpret_cast<std::uintptr_t>(inout)) % alignof(int), 0);
  for (long index = 0; index < *length; ++index) {
    int& target = static_cast<int*>(inout)[index * extent / 4];
    target = static_cast<int*>(in)[index * extent / 4] - target;
  }
}

// The type is freed before the reducer is used.
Reducer resolve_on_resized_int(MPI_User_function* function, MPI_Aint extent, MPI_Datatype& handle) {
  predefine_datatypes();
  MPI_Datatype type = nullptr;
  MPI_Type_create_resized(MPI_INT, 0, extent, &type);
  handle = type;
  Reducer reducer = Reduction(function, false).resolve(*datatypes.find(reinterpret_cast<std::uintptr_t>(type))).take();
  MPI_Type_free(&type);
  return reducer;
}

TEST(UserFunctions, SeeTheirOwnLayoutAndHandleWhateverThePackedOperands) {
  constexpr Count count = 40000;
  for (const MPI_Aint extent : {4, 12, -8}) {
    MPI_Datatype handle = nullptr;
    const Reducer reducer = resolve_on_resized_int(subtract, extent, handle);
    for (int trial = 0; trial < 6; ++trial) {
      Packed room(3 * 4 * count + 1);
      std::byte* left = &room[trial % 2];
      std::byte* right = left + 4 * count;
      std::byte* out = left + trial / 2 * 4 * count;
      for (int index = 0; index < count; ++index) store(left + 4 * index, 3 * index), store(right + 4 * index, index);
      reducer.combine(out, left, right, 4 * count);
      for (int index = 0; index < count; ++index) ASSERT_EQ(load<int>(out + 4 * index), 2 * index);
      EXPECT_EQ(shown_type, handle);
    }
  }
  EXPECT_EQ(datatypes.find(reinterpret_cast<std::uintptr_t>(shown_type)), nullptr);
}

TEST(UserFunctions, GetCountsThatAnIntHolds) {
  MPI_Datatype handle = nullptr;
  const auto note = [](void*, void*, int* length, MPI_Datatype*) { shown_lengths.push_back(*length); };
  resolve_on_resized_int(note, 0, handle).accumulate(nullptr, nullptr, 2L * INT_MAX + 5);
  EXPECT_EQ(shown_lengths, (std::vector{INT_MAX, INT_MAX, 5}));
}

}  // namespace
}  // namespace weft
