// Datatypes as a program sees them: in messages, through their contents, and when they are misused.
#include <algorithm>
#include <array>
#include <climits>
#include <numeric>

#include "tests/ranks/ranks.hpp"
#include "tests/ranks/type_model.hpp"

namespace {

using ranks::class_of;

TEST(Datatypes, RandomOnesTravelAroundARingAsThemselvesOrPacked) {
  const int next = (ranks::rank_in() + 1) % ranks::size_of();
  const int previous = (ranks::rank_in() + ranks::size_of() - 1) % ranks::size_of();
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    const auto [type, map] = model::random_type(random);
    // Some messages are long enough for a rendezvous.
    const long room = seed % 10 == 0 ? 300000 : 3000;
    const int count = static_cast<int>(1 + room / std::max({std::abs(map.extent()), map.size(), 4L}));
    model::Image source(map, count, &random);
    const std::vector<std::byte> packed = source.packed();
    const int size = static_cast<int>(packed.size());

    model::Image target(map, count);
    MPI_Status status;
    MPI_Sendrecv(source.base(), count, *type, next, 0, target.base(), count, *type, previous, 0, MPI_COMM_WORLD,
                 &status);
    EXPECT_TRUE(target.bytes() == source.received(size).bytes());
    int elements = 0;
    MPI_Get_elements(&status, *type, &elements);
    EXPECT_EQ(elements, count * map.entries.size());

    std::vector<std::byte> arrived(size);
    MPI_Sendrecv(source.base(), count, *type, next, 1, arrived.data(), size, MPI_PACKED, previous, 1, MPI_COMM_WORLD,
                 &status);
    EXPECT_TRUE(arrived == packed);

    model::Image partial(map, count);
    MPI_Sendrecv(packed.data(), size / 2, MPI_PACKED, next, 2, partial.base(), count, *type, previous, 2,
                 MPI_COMM_WORLD, &status);
    EXPECT_TRUE(partial.bytes() == source.received(size / 2).bytes());
  }
}

// So many that the sender tries both ways to write, each with elements that straddle its steps and its fragments.
TEST(Datatypes, StreamsOfOddElementsArriveWhole) {
  const int next = (ranks::rank_in() + 1) % ranks::size_of();
  const int previous = (ranks::rank_in() + ranks::size_of() - 1) % ranks::size_of();
  for (const int width : {3, 17, 300}) {
    MPI_Datatype run = MPI_DATATYPE_NULL;
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(width, MPI_BYTE, &run);
    MPI_Type_create_resized(run, 0, width + 1, &spaced);
    MPI_Type_commit(&spaced);
    for (int round = 0; round < 60; ++round) {
      const int count = (9000 + round * 1511) / width;
      std::vector<std::uint8_t> sent(static_cast<std::size_t>(count) * (width + 1));
      std::vector<std::uint8_t> expected;
      for (std::size_t at = 0; at < sent.size(); ++at) {
        sent[at] = (at + round) % 251;
        if (std::cmp_less(at % (width + 1), width)) expected.push_back(sent[at]);
      }
      std::vector<std::uint8_t> received(expected.size());
      MPI_Sendrecv(sent.data(), count, spaced, next, 0, received.data(), count * width, MPI_BYTE, previous, 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      ASSERT_TRUE(received == expected) << width << ' ' << count;
    }
    MPI_Type_free(&spaced);
    MPI_Type_free(&run);
  }
}

TEST(Datatypes, SparseOnesArriveWhole) {
  const int next = (ranks::rank_in() + 1) % ranks::size_of();
  const int previous = (ranks::rank_in() + ranks::size_of() - 1) % ranks::size_of();
  for (const int stride : {17, 300}) {
    for (const int count : {10000, 255, 257, 1024, 1025, 3001}) {
      MPI_Datatype type = nullptr;
      MPI_Type_vector(count, 1, stride, MPI_LONG, &type);
      MPI_Type_commit(&type);
      std::vector<long> out(count * stride);
      std::iota(out.begin(), out.end(), 1);
      std::vector<long> in(out.size());
      MPI_Sendrecv(out.data(), 1, type, next, 0, in.data(), 1, type, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      std::vector<long> expected(out.size());
      for (int at = 0; at < count * stride; at += stride) expected[at] = out[at];
      EXPECT_TRUE(in == expected) << count << " at a stride of " << stride;
      MPI_Type_free(&type);
    }
  }
}

TEST(Datatypes, OneThatIsFreedStillServesItsPendingReceive) {
  MPI_Datatype type = nullptr;
  MPI_Type_vector(3, 1, -2, MPI_INT, &type);
  MPI_Type_commit(&type);
  std::array<int, 5> into{};
  MPI_Request request = nullptr;
  MPI_Irecv(&into[4], 1, type, 0, 0, MPI_COMM_SELF, &request);
  MPI_Type_free(&type);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
  MPI_Send(std::array{1, 2, 3}.data(), 3, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(into, (std::array{3, 0, 2, 0, 1}));
}

struct Contents {
  int combiner;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> large_counts;
  std::vector<MPI_Datatype> types{MPI_INT};

  bool operator==(const Contents&) const = default;
};

Contents contents_of(MPI_Datatype type) {
  Contents found{};
  MPI_Count integers = 0, addresses = 0, large_counts = 0, types = 0;
  MPI_Type_get_envelope_c(type, &integers, &addresses, &large_counts, &types, &found.combiner);
  found.integers.resize(integers);
  found.addresses.resize(addresses);
  found.large_counts.resize(large_counts);
  found.types.resize(types);
  MPI_Type_get_contents_c(type, integers, addresses, large_counts, types, found.integers.data(), found.addresses.data(),
                          found.large_counts.data(), found.types.data());
  return found;
}

template <class Constructor, class... Arguments>
void expect_contents(const Contents& expected, Constructor construct, Arguments... arguments) {
  MPI_Datatype type = nullptr;
  construct(arguments..., &type);
  EXPECT_EQ(contents_of(type), expected) << "combiner " << expected.combiner;
  MPI_Type_free(&type);
}

const MPI_Datatype two_types[] = {MPI_INT, MPI_DOUBLE_INT};
constexpr int ints[][2] = {{8, 9}, {3, 4}, {1, 2}};
constexpr MPI_Count wides[][2] = {{8, 9}, {3, 4}, {1, 2}};
constexpr int cyclic = MPI_DISTRIBUTE_CYCLIC;
constexpr int kinds[] = {cyclic, cyclic};

TEST(Contents, OfClassicConstructorsAreIntegersAndAddresses) {
  expect_contents({MPI_COMBINER_DUP}, MPI_Type_dup, MPI_INT);
  expect_contents({MPI_COMBINER_CONTIGUOUS, {5}}, MPI_Type_contiguous, 5, MPI_INT);
  expect_contents({MPI_COMBINER_VECTOR, {5, 0, -7}}, MPI_Type_vector, 5, 0, -7, MPI_INT);
  expect_contents({MPI_COMBINER_HVECTOR, {5, 6}, {7}}, MPI_Type_create_hvector, 5, 6, 7, MPI_INT);
  expect_contents({MPI_COMBINER_INDEXED, {2, 8, 9, 3, 4}}, MPI_Type_indexed, 2, ints[0], ints[1], MPI_INT);
  expect_contents({MPI_COMBINER_HINDEXED, {2, 8, 9}, {3, 4}}, MPI_Type_create_hindexed, 2, ints[0], wides[1], MPI_INT);
  expect_contents({MPI_COMBINER_INDEXED_BLOCK, {2, 5, 3, 4}}, MPI_Type_create_indexed_block, 2, 5, ints[1], MPI_INT);
  expect_contents({MPI_COMBINER_HINDEXED_BLOCK, {2, 5}, {3, 4}}, MPI_Type_create_hindexed_block, 2, 5, wides[1],
                  MPI_INT);
  expect_contents({MPI_COMBINER_STRUCT, {2, 8, 9}, {3, 4}, {}, {MPI_INT, MPI_DOUBLE_INT}}, MPI_Type_create_struct, 2,
                  ints[0], wides[1], two_types);
  expect_contents({MPI_COMBINER_RESIZED, {}, {-1, 7}}, MPI_Type_create_resized, MPI_INT, -1, 7);
  expect_contents({MPI_COMBINER_SUBARRAY, {2, 8, 9, 3, 4, 1, 2, MPI_ORDER_C}}, MPI_Type_create_subarray, 2, ints[0],
                  ints[1], ints[2], MPI_ORDER_C, MPI_INT);
  expect_contents({MPI_COMBINER_DARRAY, {2, 1, 2, 8, 9, cyclic, cyclic, 3, 4, 1, 2, MPI_ORDER_C}},
                  MPI_Type_create_darray, 2, 1, 2, ints[0], kinds, ints[1], ints[2], MPI_ORDER_C, MPI_INT);
}

TEST(Contents, OfLargeCountConstructorsAreLargeCounts) {
  expect_contents({MPI_COMBINER_CONTIGUOUS, {}, {}, {1L << 40}}, MPI_Type_contiguous_c, 1L << 40, MPI_INT);
  expect_contents({MPI_COMBINER_VECTOR, {}, {}, {5, 6, 7}}, MPI_Type_vector_c, 5, 6, 7, MPI_INT);
  expect_contents({MPI_COMBINER_HVECTOR, {}, {}, {5, 6, 7}}, MPI_Type_create_hvector_c, 5, 6, 7, MPI_INT);
  expect_contents({MPI_COMBINER_INDEXED, {}, {}, {2, 8, 9, 3, 4}}, MPI_Type_indexed_c, 2, wides[0], wides[1], MPI_INT);
  expect_contents({MPI_COMBINER_HINDEXED, {}, {}, {2, 8, 9, 3, 4}}, MPI_Type_create_hindexed_c, 2, wides[0], wides[1],
                  MPI_INT);
  expect_contents({MPI_COMBINER_INDEXED_BLOCK, {}, {}, {2, 5, 3, 4}}, MPI_Type_create_indexed_block_c, 2, 5, wides[1],
                  MPI_INT);
  expect_contents({MPI_COMBINER_HINDEXED_BLOCK, {}, {}, {2, 5, 3, 4}}, MPI_Type_create_hindexed_block_c, 2, 5, wides[1],
                  MPI_INT);
  expect_contents({MPI_COMBINER_STRUCT, {}, {}, {2, 8, 9, 3, 4}, {MPI_INT, MPI_DOUBLE_INT}}, MPI_Type_create_struct_c,
                  2, wides[0], wides[1], two_types);
  expect_contents({MPI_COMBINER_RESIZED, {}, {}, {-1, 7}}, MPI_Type_create_resized_c, MPI_INT, -1, 7);
  expect_contents({MPI_COMBINER_SUBARRAY, {2, MPI_ORDER_C}, {}, {8, 9, 3, 4, 1, 2}}, MPI_Type_create_subarray_c, 2,
                  wides[0], wides[1], wides[2], MPI_ORDER_C, MPI_INT);
  expect_contents({MPI_COMBINER_DARRAY, {2, 1, 2, cyclic, cyclic, 3, 4, 1, 2, MPI_ORDER_C}, {}, {8, 9}},
                  MPI_Type_create_darray_c, 2, 1, 2, wides[0], kinds, ints[1], ints[2], MPI_ORDER_C, MPI_INT);
}

TEST(Contents, GiveNewTypesThatLeaveTheAttributesOfTheOriginalsAlone) {
  int deletions = 0;
  const auto count_deletion = [](MPI_Datatype, int, void*, void* counter) {
    ++*static_cast<int*>(counter);
    return int{MPI_SUCCESS};
  };
  int key = 0;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, &deletions);
  MPI_Datatype inner = nullptr;
  MPI_Datatype outer = nullptr;
  MPI_Type_vector(5, 6, 7, MPI_INT, &inner);
  MPI_Type_set_attr(inner, key, nullptr);
  MPI_Type_dup(inner, &outer);
  const auto inspect_inner = [&] {
    MPI_Datatype given = contents_of(outer).types[0];
    EXPECT_EQ(contents_of(given), (Contents{MPI_COMBINER_VECTOR, {5, 6, 7}}));
    MPI_Type_free(&given);
  };
  inspect_inner();
  EXPECT_EQ(deletions, 0);
  MPI_Type_free(&inner);
  EXPECT_EQ(deletions, 1);
  inspect_inner();
  MPI_Type_free(&outer);
  EXPECT_EQ(deletions, 2);
  MPI_Type_free_keyval(&key);
}

int size_of_type(MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return size;
}

TEST(PredefinedDatatypes, AreFoundByTheirProperties) {
  MPI_Datatype type = nullptr;
  MPI_Datatype again = nullptr;
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  EXPECT_EQ(type, again);
  EXPECT_EQ(contents_of(type), (Contents{MPI_COMBINER_F90_REAL, {7, MPI_UNDEFINED}, {}, {}, {}}));
  double sum = 1.5;
  MPI_Reduce_local(std::array{2.0}.data(), &sum, 1, type, MPI_SUM);
  EXPECT_EQ(sum, 3.5);
  MPI_Type_create_f90_complex(6, 37, &type);
  EXPECT_EQ(size_of_type(type), 8);
  MPI_Type_create_f90_integer(10, &type);
  EXPECT_EQ(size_of_type(type), 8);
  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
  EXPECT_EQ(type, MPI_COMPLEX16);
  MPI_Type_get_value_index(MPI_SHORT, MPI_INT, &type);
  EXPECT_EQ(type, MPI_SHORT_INT);
  MPI_Type_get_value_index(MPI_INT, MPI_FLOAT, &type);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
}

template <class T>
void expect_external(T value, MPI_Datatype type, const std::vector<unsigned char>& expected) {
  std::vector<unsigned char> packed(expected.size());
  MPI_Aint position = 0;
  MPI_Pack_external("external32", &value, 1, type, packed.data(), std::ssize(packed), &position);
  EXPECT_EQ(packed, expected);
  T unpacked{};
  position = 0;
  MPI_Unpack_external("external32", packed.data(), std::ssize(packed), &position, &unpacked, 1, type);
  EXPECT_TRUE(unpacked == value);
}

TEST(External32, HasWidthsOfItsOwn) {
  expect_external(-2L, MPI_LONG, {0xff, 0xff, 0xff, 0xfe});
  expect_external(0x80000001UL, MPI_UNSIGNED_LONG, {0x80, 0, 0, 1});
  expect_external(L'\x20ac', MPI_WCHAR, {0x20, 0xac});
  expect_external(-1.5L, MPI_LONG_DOUBLE, {0xbf, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  expect_external(std::pair{3L, 4}, MPI_LONG_INT, {0, 0, 0, 3, 0, 0, 0, 4});
}

TEST(LocalReductions, LeaveTheGapsOfADerivedTypeAlone) {
  constexpr int count = 3000;
  MPI_Datatype type = nullptr;
  MPI_Type_vector(count, 1, 2, MPI_DOUBLE_INT, &type);
  MPI_Type_commit(&type);
  std::vector<std::pair<double, int>> in(2 * count, {2.0, 7});
  std::vector<std::pair<double, int>> inout(2 * count, {1.0, 3});
  MPI_Reduce_local(in.data(), inout.data(), 1, type, MPI_MAXLOC);
  for (int index = 0; index < 2 * count; ++index) ASSERT_EQ(inout[index], index % 2 == 0 ? in[0] : std::pair(1.0, 3));
  MPI_Type_free(&type);
}

TEST(LocalReductions, CallTheProgramsFunctionInOrder) {
  const auto subtract = [](void* in, void* inout, MPI_Count* length, MPI_Datatype*) {
    auto* results = static_cast<int*>(inout);
    std::transform(results, results + *length, static_cast<int*>(in), results,
                   [](int right, int left) { return left - right; });
  };
  MPI_Op operation = nullptr;
  MPI_Op_create_c(subtract, 0, &operation);
  int commutative = 1;
  MPI_Op_commutative(operation, &commutative);
  EXPECT_EQ(commutative, 0);
  std::array inout{1, 2};
  MPI_Reduce_local(std::array{10, 20}.data(), inout.data(), 2, MPI_INT, operation);
  EXPECT_EQ(inout, (std::array{9, 18}));
  MPI_Op_free(&operation);
  EXPECT_EQ(operation, MPI_OP_NULL);
}

TEST(Misuse, OfAConstructorIsRefused) {
  const ranks::ErrorsReturn errors_return;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  EXPECT_EQ(class_of(MPI_Type_contiguous(-1, MPI_INT, &type)), MPI_ERR_COUNT);
  EXPECT_EQ(class_of(MPI_Type_indexed(1, std::array{-1}.data(), ints[0], MPI_INT, &type)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_contiguous_c(LONG_MAX / 2, MPI_INT, &type)), MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_EQ(class_of(MPI_Type_create_hvector(3, 1, LONG_MIN / 2, MPI_INT, &type)), MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_EQ(class_of(MPI_Type_create_hindexed_block(2, 1, std::array{LONG_MIN, 0L}.data(), MPI_INT, &type)),
            MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_EQ(class_of(MPI_Type_create_resized(MPI_INT, LONG_MAX, 1, &type)), MPI_ERR_VALUE_TOO_LARGE);
  EXPECT_EQ(class_of(MPI_Type_create_subarray(2, ints[1], ints[1], ints[2], MPI_ORDER_C, MPI_INT, &type)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_create_darray(3, 0, 2, ints[0], kinds, ints[1], ints[2], MPI_ORDER_C, MPI_INT, &type)),
            MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_create_f90_real(40, 1, &type)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type)), MPI_ERR_ARG);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
}

TEST(Misuse, OfATypeIsRefused) {
  const ranks::ErrorsReturn errors_return;
  MPI_Datatype type = MPI_INT;
  int number = 0;
  EXPECT_EQ(class_of(MPI_Type_free(&type)), MPI_ERR_TYPE);
  EXPECT_EQ(class_of(MPI_Type_get_contents(MPI_INT, 0, 0, 0, nullptr, nullptr, nullptr)), MPI_ERR_TYPE);
  MPI_Type_contiguous_c(1L << 32, MPI_CHAR, &type);
  EXPECT_EQ(size_of_type(type), MPI_UNDEFINED);
  EXPECT_EQ(class_of(MPI_Type_get_envelope(type, &number, &number, &number, &number)), MPI_ERR_TYPE);
  EXPECT_EQ(class_of(MPI_Type_get_contents_c(type, 0, 0, 0, 0, nullptr, nullptr, nullptr, nullptr)), MPI_ERR_ARG);
  MPI_Type_free(&type);
}

TEST(Misuse, OfPackingWritesNothing) {
  const ranks::ErrorsReturn errors_return;
  const std::array values{1L << 31, 2L};
  std::array<char, 20> packed{};
  int position = 0;
  MPI_Pack(&values[1], 1, MPI_LONG, packed.data(), 20, &position, MPI_COMM_SELF);
  EXPECT_EQ(class_of(MPI_Pack(values.data(), 2, MPI_LONG, packed.data(), 20, &position, MPI_COMM_SELF)),
            MPI_ERR_TRUNCATE);
  EXPECT_EQ(position, 8);
  for (int outside : {-8, 21, INT_MAX}) {
    EXPECT_EQ(class_of(MPI_Pack(values.data(), 1, MPI_LONG, packed.data(), 20, &outside, MPI_COMM_SELF)), MPI_ERR_ARG);
  }
  EXPECT_EQ(class_of(MPI_Pack(values.data(), 1, MPI_LONG, packed.data(), 20, &position, MPI_COMM_NULL)), MPI_ERR_COMM);
  MPI_Aint wide_position = 0;
  EXPECT_EQ(class_of(MPI_Pack_external("external32", values.data(), 1, MPI_LONG, packed.data(), 20, &wide_position)),
            MPI_ERR_CONVERSION);
  EXPECT_EQ(class_of(MPI_Pack_external_size("native", 1, MPI_LONG, &wide_position)), MPI_ERR_UNSUPPORTED_DATAREP);
  std::array<long, 3> unpacked{};
  position = 0;
  EXPECT_EQ(class_of(MPI_Unpack(packed.data(), 20, &position, unpacked.data(), 3, MPI_LONG, MPI_COMM_SELF)),
            MPI_ERR_TRUNCATE);
  MPI_Unpack(packed.data(), 20, &position, unpacked.data(), 2, MPI_LONG, MPI_COMM_SELF);
  EXPECT_EQ(unpacked, (std::array{2L, 0L, 0L}));
}

TEST(Misuse, OfAnOperationIsRefused) {
  const ranks::ErrorsReturn errors_return;
  std::array<long, 8> in{};
  std::array<long, 8> inout{};
  MPI_Datatype mixed = nullptr;
  MPI_Type_create_struct(2, ints[2], wides[0], two_types, &mixed);
  MPI_Type_commit(&mixed);
  const std::pair<MPI_Op, MPI_Datatype> undefined[] = {
      {MPI_BAND, MPI_DOUBLE}, {MPI_MAX, MPI_COMPLEX}, {MPI_SUM, MPI_C_BOOL}, {MPI_SUM, MPI_2INT},
      {MPI_MINLOC, MPI_INT},  {MPI_REPLACE, MPI_INT}, {MPI_SUM, mixed}};
  for (const auto& [operation, type] : undefined) {
    EXPECT_EQ(class_of(MPI_Reduce_local(in.data(), inout.data(), 1, type, operation)), MPI_ERR_OP);
  }
  EXPECT_EQ(class_of(MPI_Reduce_local(MPI_IN_PLACE, inout.data(), 1, MPI_INT, MPI_SUM)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(MPI_Reduce_local(in.data(), in.data(), 1, MPI_INT, MPI_SUM)), MPI_ERR_BUFFER);
  MPI_Op operation = MPI_SUM;
  EXPECT_EQ(class_of(MPI_Op_free(&operation)), MPI_ERR_OP);
  MPI_Type_free(&mixed);
}

}  // namespace
