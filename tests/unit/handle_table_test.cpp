#include "kernel/object/handle_table.hpp"

#include <gtest/gtest.h>

namespace weft {
namespace {

struct Counted : Object {
  explicit Counted(int& live) : live(live) { ++live; }
  ~Counted() override { --live; }
  int& live;
};

HandleTable<Counted> table;

std::uintptr_t publish(Counted& object) { return static_cast<std::uintptr_t>(*table.publish(object)); }

TEST(HandleTable, AFreedHandleStaysStaleWhenItsSlotIsReused) {
  int live = 0;
  const std::uintptr_t first = publish(*make<Counted>(live));
  table.withdraw(*table.find(first));
  const std::uintptr_t second = publish(*make<Counted>(live));
  EXPECT_EQ(table.find(first), nullptr);
  ASSERT_NE(table.find(second), nullptr);
  table.withdraw(*table.find(second));
  EXPECT_EQ(live, 0);
}

TEST(HandleTable, AHandleGivenTwiceLivesUntilFreedTwice) {
  int live = 0;
  const std::uintptr_t handle = publish(*make<Counted>(live));
  EXPECT_EQ(publish(*table.find(handle)), handle);
  table.withdraw(*table.find(handle));
  ASSERT_EQ(live, 1);
  table.withdraw(*table.find(handle));
  EXPECT_EQ(live, 0);
}

TEST(HandleTable, GarbageIsNoHandle) {
  for (const std::uintptr_t garbage : {0UL, 1UL, 0x7fffffffUL, 0x7ffc12345678UL, ~0UL}) {
    EXPECT_EQ(table.find(garbage), nullptr);
  }
}

}  // namespace
}  // namespace weft
