// The device's copies and reductions, against the type maps and against the host's own results.
#include <random>

#include "tests/device/devices.hpp"
#include "tests/ranks/type_model.hpp"

namespace devices {
namespace {

using Bytes = std::vector<std::byte>;

Bytes random_bytes(std::size_t size, std::mt19937& random) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

TEST(Packing, RandomTypesAreCopiedAsTheirMapsSay) {
  std::mt19937 random(ranks::rank_in());
  for (int round = 0; round < 150; ++round) {
    const model::Type type = model::random_type(random);
    const int count = 1 + static_cast<int>(random() % 5);
    model::Image image(type.map, count, &random);
    const Bytes packed = image.packed();
    const auto size = static_cast<int>(packed.size());
    const std::ptrdiff_t base = image.base() - image.bytes().data();
    const Array source(image.bytes(), places[random() % places.size()]);
    const Array middle(Bytes(size), places[random() % places.size()]);
    int position = 0;
    MPI_Pack(source.data() + base, count, *type.handle, middle, size, &position, MPI_COMM_SELF);
    ASSERT_TRUE(middle.get() == packed) << "round " << round;

    const Array target(Bytes(image.bytes().size()), places[random() % places.size()]);
    position = 0;
    MPI_Unpack(middle, size, &position, target.data() + base, count, *type.handle, MPI_COMM_SELF);
    ASSERT_TRUE(target.get() == image.received(size).bytes()) << "round " << round;
  }
}

TEST(Packing, ATypeOfAbsoluteAddressesReachesSeveralAllocations) {
  const Array first(Ints{1, 2});
  const Array second(Ints{3});
  const int on_the_host = 4;
  const auto joining = [&](const void* other) {
    std::array<MPI_Aint, 2> addresses{};
    MPI_Get_address(first, addresses.data());
    MPI_Get_address(other, &addresses[1]);
    return ranks::Type(MPI_Type_create_hindexed, 2, std::array{2, 1}.data(), addresses.data(), MPI_INT);
  };
  Ints packed(3);
  int position = 0;
  MPI_Pack(MPI_BOTTOM, 1, joining(second), packed.data(), 12, &position, MPI_COMM_SELF);
  EXPECT_EQ(packed, (Ints{1, 2, 3}));

  const ranks::ErrorsReturn errors_return;
  position = 0;
  const int error = MPI_Pack(MPI_BOTTOM, 1, joining(&on_the_host), packed.data(), 12, &position, MPI_COMM_SELF);
  EXPECT_EQ(ranks::class_of(error), MPI_ERR_BUFFER);
}

TEST(Packing, External32GoesFromAndToTheDevice) {
  const Ints values = ranks::block(1, 2, 3000);
  const ranks::Type spaced = ranks::spaced_int();
  const Array source(ranks::spaced(values));
  const Array packed(unset(values.size()));
  MPI_Aint position = 0;
  MPI_Pack_external("external32", source, 3000, spaced, packed, 12000, &position);
  EXPECT_EQ(packed.get().back(), static_cast<int>(__builtin_bswap32(values.back())));
  const Array target(unset(2 * values.size()));
  position = 0;
  MPI_Unpack_external("external32", packed, 12000, &position, target, 3000, spaced);
  EXPECT_HOLDS(target, ranks::spaced(values));
}

// Small numbers of either sign whatever the type, and no NaN, whose bits are the one thing that a GPU has otherwise.
Bytes operand(std::size_t size, std::mt19937& random) {
  Bytes bytes = random_bytes(size, random);
  for (std::size_t at = 1; at < size; at += 2) bytes[at] &= std::byte{0xbf};
  for (std::size_t at = 0; at + 16 <= size; at += 16 * (1 + random() % 4)) std::fill_n(&bytes[at], 16, std::byte{});
  return bytes;
}

TEST(Reducing, EveryOperationOnEveryTypeGivesTheHostsBits) {
  const ranks::ErrorsReturn errors_return;
  std::mt19937 random(ranks::rank_in());
  constexpr int count = 37;
  for (MPI_Datatype type : {MPI_INT8_T,    MPI_UINT8_T,    MPI_SHORT,
                            MPI_UINT16_T,  MPI_INT,        MPI_UNSIGNED,
                            MPI_LONG,      MPI_UINT64_T,   MPI_BYTE,
                            MPI_C_BOOL,    MPI_LOGICAL,    MPIX_C_FLOAT16,
                            MPIX_BFLOAT16, MPI_FLOAT,      MPI_DOUBLE,
                            MPI_REAL16,    MPI_COMPLEX4,   MPI_C_FLOAT_COMPLEX,
                            MPI_INTEGER16, MPI_2INT,       MPI_C_DOUBLE_COMPLEX,
                            MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_INT,
                            MPI_SHORT_INT, MPI_2REAL,      MPI_2DOUBLE_PRECISION}) {
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    for (MPI_Op operation : {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR,
                             MPI_LXOR, MPI_MINLOC, MPI_MAXLOC}) {
      const Bytes left = operand(count * extent, random);
      Bytes right = operand(count * extent, random);
      // One byte on, so that nothing is aligned.
      const std::size_t shift = random() % 2;
      const auto shifted = [&](Bytes bytes) { return bytes.insert(bytes.begin(), shift, std::byte{}), bytes; };
      const Array in(shifted(left), places[random() % places.size()]);
      const Array inout(shifted(right));
      if (MPI_Reduce_local(left.data(), right.data(), count, type, operation) != MPI_SUCCESS) continue;
      ASSERT_EQ(MPI_Reduce_local(in.data() + shift, inout.data() + shift, count, type, operation), MPI_SUCCESS);
      EXPECT_HOLDS(inout, shifted(right)) << "type " << MPI_Type_toint(type) << ", op " << MPI_Op_toint(operation);
    }
  }
}

TEST(Reducing, TheDeviceDoesItAndTheDataStaysThere) {
  NEEDS(ledger() != nullptr);
  const Array in(ranks::spaced(Ints(1000, 2)));
  const Array inout(ranks::spaced(Ints(1000, 3)));
  const Growth combined(&Ledger::bytes_combined);
  const Growth fetched(&Ledger::bytes_to_host);
  MPI_Reduce_local(in, inout, 1000, ranks::spaced_int(), MPI_PROD);
  EXPECT_HOLDS(inout, ranks::spaced(Ints(1000, 6)));
  EXPECT_EQ(*combined, 4000);
  EXPECT_EQ(*fetched, 0);
}

TEST(Reducing, AFunctionOfTheProgramsIsGivenHostMemory) {
  MPI_Op subtract = MPI_OP_NULL;
  MPI_Op_create(
      [](void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
        for (int at = 0; at < *count; ++at) static_cast<int*>(inout)[at] -= static_cast<int*>(in)[at];
      },
      0, &subtract);
  const Array in(Ints{1, 2});
  const Array inout(Ints{10, 20});
  MPI_Reduce_local(in, inout, 2, MPI_INT, subtract);
  EXPECT_HOLDS(inout, Ints{9, 18});
  MPI_Op_free(&subtract);
}

// The run that asks for it looks for the reason in what the job prints.
TEST(Failure, OfTheDeviceEndsTheJob) {
  NEEDS(!variable("GPU_FAILS").empty());
  const Array data(Ints{1});
  ledger()->fails_copies = true;
  MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  FAIL() << "the job went on";
}

TEST(Queues, NeitherTheyNorDeviceMemoryAreMadeAnewForEachCall) {
  NEEDS(ledger() != nullptr);
  const Array in(unset(200'000));
  const Array inout(unset(200'000));
  const ranks::Type spaced = ranks::spaced_int();
  MPI_Reduce_local(in, inout, 100'000, spaced, MPI_BAND);
  const Growth queues(&Ledger::queues);
  const Growth allocations(&Ledger::allocations);
  const Growth uploaded(&Ledger::bytes_from_host);
  for (int round = 0; round < 3; ++round) MPI_Reduce_local(in, inout, 100'000, spaced, MPI_BAND);
  EXPECT_EQ(*queues + *allocations + *uploaded, 0);
}

}  // namespace
}  // namespace devices
