// The datatype engine against naive type maps.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernel/datatype/buffer.hpp"
#include "tests/ranks/type_model.hpp"

namespace weft {
namespace {

using Packed = std::vector<std::byte>;

const Datatype& object_of(MPI_Datatype handle) { return *datatypes.find(reinterpret_cast<std::uintptr_t>(handle)); }

// Gives a type its stencil and its shuffle, as far as it suits them.
void specialise(MPI_Datatype type) {
  for (int copies = 0; copies <= Datatype::copies_to_specialise; ++copies) object_of(type).pack(nullptr, 0, nullptr, 0);
}

class Datatypes : public testing::Test {
 protected:
  Datatypes() { predefine_datatypes(); }

  template <class Property>
  void for_random_types(int seeds, Property property) {
    for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      random.seed(seed);
      const model::Type type = model::random_type(random);
      property(*type.handle, type.map);
    }
  }

  // Sometimes more elements than a record copies in one tile.
  int random_count(const model::TypeMap& map) {
    return static_cast<int>(random() % (std::abs(map.extent()) < 300 && map.size() < 300 ? 80 : 4));
  }

  // Cuts [0, size) anywhere, and gives the fragments as (offset, length) in any order.
  std::vector<std::pair<Bytes, Bytes>> fragments(Bytes size) {
    const Bytes longest = Bytes{1} << random() % 15;
    std::vector<std::pair<Bytes, Bytes>> cuts;
    for (Bytes at = 0; at < size; at += cuts.back().second) {
      cuts.emplace_back(at, std::min<Bytes>(random() % (longest + 1), size - at));
    }
    std::shuffle(cuts.begin(), cuts.end(), random);
    return cuts;
  }

  void expect_copies_like(MPI_Datatype type, const model::TypeMap& map, int count) {
    model::Image source(map, count, &random);
    model::Image target(map, count);
    const Packed expected = source.packed();
    for (const auto& [offset, length] : fragments(std::ssize(expected))) {
      // The byte on each side shows a kernel that strays.
      Packed fragment(length + 2);
      Buffer(source.base(), count, object_of(type)).pack(offset, &fragment[1], length);
      ASSERT_TRUE(std::equal(&fragment[1], &fragment.back(), expected.begin() + offset)) << offset << "+" << length;
      ASSERT_EQ(fragment.front() | fragment.back(), std::byte{0});
      Buffer(target.base(), count, object_of(type)).unpack(offset, &fragment[1], length);
    }
    EXPECT_TRUE(target.bytes() == source.received(expected.size()).bytes());
  }

  std::mt19937 random;
};

TEST_F(Datatypes, SizesAndBoundsAreThoseOfTheTypeMap) {
  for_random_types(3000, [](MPI_Datatype handle, const model::TypeMap& map) {
    const Datatype& type = object_of(handle);
    EXPECT_EQ(type.size(), map.size());
    EXPECT_EQ(type.lower_bound(), map.lower_bound());
    EXPECT_EQ(type.extent(), map.extent());
    EXPECT_EQ(type.true_lower_bound(), map.true_lower_bound());
    EXPECT_EQ(type.true_extent(), map.true_upper_bound() - map.true_lower_bound());
  });
}

TEST_F(Datatypes, FragmentsMayStartAndEndAtAnyByte) {
  for_random_types(
      4000, [&](MPI_Datatype type, const model::TypeMap& map) { expect_copies_like(type, map, random_count(map)); });
}

TEST_F(Datatypes, UnpackingAPrefixTouchesNothingBeyondIt) {
  for_random_types(1000, [&](MPI_Datatype type, const model::TypeMap& map) {
    const int count = random_count(map);
    model::Image source(map, count, &random);
    model::Image target(map, count);
    const auto length = static_cast<Bytes>(random() % (count * map.size() + 1));
    if (random() % 2 == 0) specialise(type);
    copy({target.base(), count, object_of(type)}, {source.base(), count, object_of(type)}, length);
    EXPECT_TRUE(target.bytes() == source.received(length).bytes());
  });
}

TEST_F(Datatypes, AStencilCopiesEveryPrefixThatItCovers) {
  int covered = 0;
  for_random_types(3000, [&](MPI_Datatype type, const model::TypeMap& map) {
    if (map.size() == 0 || map.size() > 256 || std::abs(map.extent()) > 1000) return;
    specialise(type);
    constexpr int count = 16;
    model::Image source(map, count, &random);
    const Packed expected = source.packed();
    for (Bytes length = 1; length <= std::ssize(expected); ++length) {
      const Stencil* const stencil = object_of(type).stencil_for(length);
      if (stencil == nullptr) continue;
      ++covered;
      Packed packed(length + 1);
      stencil->pack(source.base(), packed.data(), length);
      ASSERT_TRUE(std::equal(packed.begin(), packed.end() - 1, expected.begin()) && packed.back() == std::byte{0});
      model::Image target(map, count);
      stencil->unpack(target.base(), packed.data(), length);
      ASSERT_TRUE(target.bytes() == source.received(length).bytes()) << length;
    }
  });
  EXPECT_GT(covered, 1000);
}

// Cells of a few bytes in any order, as an array or as rows, between pages that allow no access.
TEST_F(Datatypes, SmallCellsCopyWithoutTouchingWhatLiesAround) {
  constexpr Bytes room = 16 << 10;
  auto* const area = static_cast<std::byte*>(mmap(nullptr, 5 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::byte* const memory = area + room;
  std::byte* const packed = area + 3 * room;
  for (std::byte* const part : {memory, packed}) ASSERT_EQ(mprotect(part, room, PROT_READ | PROT_WRITE), 0);
  for (int seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    random.seed(seed);
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    const int span = 1 + below(seed % 2 == 0 ? 24 : 130);
    std::vector<int> bytes(span);
    std::iota(bytes.begin(), bytes.end(), 0);
    std::shuffle(bytes.begin(), bytes.end(), random);
    bytes.resize(1 + below(std::min(span, 66)));
    if (seed % 3 != 0) std::ranges::sort(bytes);
    const int stride = (span + below(6)) * (seed % 7 == 0 ? -1 : 1);
    const int cells = 1 + below(12);
    const int extent = cells * stride + (seed % 5 == 0 ? stride : 0);
    const int count = 1 + below(4);
    std::array<MPI_Datatype, 3> types{};
    MPI_Type_create_indexed_block(static_cast<int>(bytes.size()), 1, bytes.data(), MPI_BYTE, types.data());
    MPI_Type_create_hvector(cells, 1, stride, types[0], &types[1]);
    MPI_Type_create_resized(types[1], 0, extent, &types[2]);
    specialise(types[2]);

    std::vector<int> places;
    for (int cell = 0; cell < count * cells; ++cell) {
      for (const int byte : bytes) places.push_back(cell / cells * extent + cell % cells * stride + byte);
    }
    const int offset = seed % 4 == 0 ? below(static_cast<int>(places.size())) : 0;
    places.erase(places.begin(), places.begin() + offset);
    places.resize(1 + below(static_cast<int>(places.size())));
    const auto [lowest, highest] = std::ranges::minmax(places);
    std::byte* const base = below(2) == 0 ? memory - lowest : memory + room - 1 - highest;
    std::byte* const stream = below(2) == 0 ? packed + below(64) : packed + room - places.size();

    std::fill_n(memory, room, std::byte{0});
    std::generate_n(stream, places.size(), [&] { return static_cast<std::byte>(1 + below(255)); });
    Packed expected(room);
    for (std::size_t at = 0; at < places.size(); ++at) expected[base - memory + places[at]] = stream[at];
    const Buffer buffer = Buffer::typed(base, count, object_of(types[2]));
    buffer.unpack(offset, stream, std::ssize(places));
    ASSERT_EQ(std::memcmp(memory, expected.data(), room), 0);

    std::fill_n(packed, room, std::byte{0});
    std::ranges::fill(expected, std::byte{0});
    for (std::size_t at = 0; at < places.size(); ++at) expected[stream - packed + at] = base[places[at]];
    buffer.pack(offset, stream, std::ssize(places));
    ASSERT_EQ(std::memcmp(packed, expected.data(), room), 0);
    for (MPI_Datatype& type : types) MPI_Type_free(&type);
  }
  munmap(area, 5 * room);
}

TEST_F(Datatypes, EveryBlockLengthCopiesAtEveryStride) {
  for (int length = 1; length <= 140; ++length) {
    for (const int stride : {-length, length + 1, 2 * length, 3 * length, 4 * length}) {
      MPI_Datatype type = nullptr;
      MPI_Type_vector(101, length, stride, MPI_BYTE, &type);
      model::TypeMap map;
      for (int block = 0; block < 101; ++block) map.entries.push_back({block * stride, length, 1});
      expect_copies_like(type, map, 2);
      MPI_Type_free(&type);
    }
  }
}

// At a stride of 1 KiB, they are the columns of a matrix, which are copied a band at a time.
TEST_F(Datatypes, RowsOfBlocksCopyEvenlySpacedOrListed) {
  constexpr int rows = 13;
  constexpr int blocks = 37;
  for (const int width : {1, 2, 4, 8, 3, 16}) {
    for (const int stride : {2 * width, -3 * width, 1024}) {
      for (const bool listed : {false, true}) {
        MPI_Datatype row = nullptr;
        MPI_Type_vector(blocks, width, stride, MPI_BYTE, &row);
        std::array<MPI_Aint, rows> places{};
        model::TypeMap map;
        for (int index = 0; index < rows; ++index) {
          places[index] = (listed ? index * 5 % rows : index) * MPI_Aint{stride == 1024 ? width : 4000};
          for (long block = 0; block < blocks; ++block)
            map.entries.push_back({places[index] + block * stride, width, 1});
        }
        MPI_Datatype type = nullptr;
        MPI_Type_create_hindexed_block(rows, 1, places.data(), row, &type);
        for (int cut = 0; cut < 8; ++cut) expect_copies_like(type, map, 2);
        MPI_Type_free(&type);
        MPI_Type_free(&row);
      }
    }
  }
}

TEST_F(Datatypes, ElementsAreCountedUpToAnyByte) {
  for_random_types(1000, [&](MPI_Datatype type, const model::TypeMap& map) {
    model::TypeMap array;
    array.add(map, 0, 3);
    array.entries.resize(random() % (array.entries.size() + 1));
    MPI_Status status;
    int found = 0;
    MPI_Status_set_elements(&status, type, static_cast<int>(array.entries.size()));
    MPI_Get_count(&status, MPI_BYTE, &found);
    EXPECT_EQ(found, array.size());
    MPI_Get_elements(&status, type, &found);
    EXPECT_EQ(found, array.entries.size());
    MPI_Get_count(&status, type, &found);
    EXPECT_EQ(found, array.size() == 0                ? 0
                     : array.size() % map.size() == 0 ? array.size() / map.size()
                                                      : long{MPI_UNDEFINED});
    if (array.entries.empty() || array.entries.back().size == 1) return;
    MPI_Status_set_elements_c(&status, MPI_BYTE, array.size() - 1);
    MPI_Get_elements(&status, type, &found);
    EXPECT_EQ(found, MPI_UNDEFINED);
  });
}

TEST_F(Datatypes, External32IsTheBigEndianSignature) {
  for_random_types(1000, [&](MPI_Datatype type, const model::TypeMap& map) {
    const int count = random_count(map);
    model::Image source(map, count, &random);
    Packed expected = source.packed();
    for (auto at = expected.begin(); at != expected.end();) {
      for (const model::Entry& entry : map.entries) {
        // The model's numbers are as wide as their alignment.
        for (const auto end = at + entry.size; at != end; at += entry.alignment) std::reverse(at, at + entry.alignment);
      }
    }
    Packed packed(expected.size());
    MPI_Aint position = 0;
    MPI_Pack_external("external32", source.base(), count, type, packed.data(), std::ssize(packed), &position);
    EXPECT_EQ(position, packed.size());
    EXPECT_TRUE(packed == expected);
    model::Image target(map, count);
    position = 0;
    MPI_Unpack_external("external32", packed.data(), std::ssize(packed), &position, target.base(), count, type);
    EXPECT_TRUE(target.bytes() == source.received(packed.size()).bytes());
  });
}

TEST_F(Datatypes, NestingAHundredThousandDeepNeedsNoStack) {
  constexpr int depth = 100000;
  MPI_Datatype type = nullptr;
  MPI_Type_dup(MPI_CHAR, &type);
  std::vector<model::Entry> before;
  std::vector<model::Entry> after{{0, 1, 1}};
  for (long level = 1; level <= depth; ++level) {
    const bool prepend = level % 3 == 0;
    const std::array lengths{1, 1};
    std::array types{type, MPI_CHAR};
    std::array<MPI_Aint, 2> offsets{0, 2 * level};
    if (prepend) std::ranges::reverse(types), std::ranges::reverse(offsets);
    (prepend ? before : after).push_back({2 * level, 1, 1});
    MPI_Datatype inner = type;
    MPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&inner);
  }
  after.insert(after.begin(), before.rbegin(), before.rend());
  model::Image source({after}, 1, &random);
  Packed packed(depth + 1);
  for (Bytes at = 0; at <= depth; at += 999) {
    object_of(type).pack(source.base(), at, &packed[at], std::min<Bytes>(999, depth + 1 - at));
  }
  EXPECT_TRUE(packed == source.packed());
  MPI_Type_free(&type);
}

TEST_F(Datatypes, AMillionIrregularBlocksCopyRightly) {
  constexpr int blocks = 1000000;
  std::vector<int> lengths(blocks);
  std::vector<int> starts(blocks);
  model::TypeMap map;
  for (int block = 0; block < blocks; ++block) {
    lengths[block] = static_cast<int>(random() % 3);
    starts[block] = static_cast<int>(random() % blocks);
    if (lengths[block] > 0) map.entries.push_back({starts[block], lengths[block], 1});
  }
  MPI_Datatype type = nullptr;
  MPI_Type_indexed(blocks, lengths.data(), starts.data(), MPI_CHAR, &type);
  expect_copies_like(type, map, 1);
  MPI_Type_free(&type);
}

TEST_F(Datatypes, BlocksMayLieMoreThanFourGibibytesApart) {
  std::array<MPI_Aint, 40> addresses{};
  std::array<int, 20> on_stack{};
  std::vector<int> on_heap(20);
  std::array<int, 40> expected{};
  std::iota(expected.begin(), expected.end(), 1);
  for (int index = 0; index < 40; ++index) {
    int& place = index % 2 == 0 ? on_stack[index / 2] : on_heap[index / 2];
    place = expected[index];
    addresses[index] = reinterpret_cast<MPI_Aint>(&place);
  }
  MPI_Datatype type = nullptr;
  MPI_Type_create_hindexed_block(40, 1, addresses.data(), MPI_INT, &type);
  std::array<int, 40> packed{};
  copy({packed.data(), sizeof packed}, {MPI_BOTTOM, 1, object_of(type)}, sizeof packed);
  EXPECT_EQ(packed, expected);
  MPI_Type_free(&type);
}

TEST_F(Datatypes, ARegularTypeIsSmallAndSeekableWhateverItsCount) {
  const std::size_t used = mallinfo2().uordblks;
  MPI_Datatype row = nullptr;
  MPI_Datatype type = nullptr;
  MPI_Type_vector_c(1L << 20, 1, 2, MPI_CHAR, &row);
  MPI_Type_create_hvector_c(1L << 40, 1, 0, row, &type);
  EXPECT_LT(mallinfo2().uordblks, used + 4096);
  EXPECT_EQ(object_of(type).size(), 1L << 60);
  std::array<char, 3> packed{};
  object_of(type).pack(reinterpret_cast<const std::byte*>("a.b.c.d"), (1L << 59) + 1,
                       reinterpret_cast<std::byte*>(packed.data()), 3);
  EXPECT_EQ(packed, (std::array{'b', 'c', 'd'}));
  MPI_Type_free(&type);
  MPI_Type_free(&row);
}

}  // namespace
}  // namespace weft
