// What plugins are told of random datatypes, against their type maps.
#include <algorithm>
#include <functional>

#include "kernel/datatype/survey.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/tables.hpp"
#include "tests/ranks/ranks.hpp"
#include "tests/ranks/type_model.hpp"

namespace weft {
namespace {

using Places = std::vector<long>;

Places places_in(const model::TypeMap& map, long count) {
  Places places;
  const long extent = map.extent();
  for (long element = 0; element < count; ++element) {
    for (const model::Entry& entry : map.entries) {
      for (long byte = 0; byte < entry.size; ++byte) places.push_back(element * extent + entry.displacement + byte);
    }
  }
  return places;
}

Places listed_places(const weft_type* type, long offset, long length, long capacity) {
  Places places;
  std::vector<weft_block> blocks(capacity);
  for (long done = 0; done < length; done = std::ssize(places)) {
    const Count listed = datatype_services.list_blocks(type, offset + done, length - done, blocks.data(), capacity);
    for (const weft_block& block : std::span(blocks).first(listed)) {
      for (long byte = 0; byte < block.count * block.length; ++byte) {
        places.push_back(block.offset + byte / block.length * block.stride + byte % block.length);
      }
    }
  }
  return places;
}

auto facts_of(const weft_type* type) {
  weft_type_facts facts{};
  datatype_services.describe(type, &facts);
  return std::tuple(facts.size, facts.lower_bound, facts.extent, facts.true_lower_bound, facts.true_extent,
                    facts.basic);
}

const weft_type* as_another_rank_gets(const weft_type* type) {
  std::vector<char> bytes(datatype_services.serialize(type, nullptr, 0));
  datatype_services.serialize(type, bytes.data(), std::ssize(bytes));
  return datatype_services.deserialize(bytes.data(), std::ssize(bytes));
}

TEST(DatatypeServices, BlocksSerialFormsAndSurveysMatchTheTypeMap) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const model::Type made = model::random_type(random);
    const weft_type* type = to_plugin(named_type(*made.handle));
    const weft_type* copy = as_another_rank_gets(type);
    EXPECT_EQ(facts_of(copy), facts_of(type));

    const Places places = places_in(made.map, 3);
    const auto offset = static_cast<long>(random() % (places.size() + 1));
    const auto length = static_cast<long>(random() % (places.size() - offset + 1));
    const Places expected(places.begin() + offset, places.begin() + offset + length);
    EXPECT_TRUE(listed_places(type, offset, length, 1 + seed % 5) == expected);
    EXPECT_TRUE(listed_places(copy, offset, length, 64) == expected);
    datatype_services.release(copy);

    const Places one = places_in(made.map, 1);
    const Survey found = survey(from_plugin(type));
    EXPECT_EQ(found.ascending, std::ranges::adjacent_find(one, std::greater_equal()) == one.end());
    EXPECT_TRUE(found.monotonic || !std::ranges::is_sorted(made.map.entries, {}, &model::Entry::displacement));
  }
}

}  // namespace
}  // namespace weft
