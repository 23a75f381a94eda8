#include "kernel/session/world.hpp"

#include <gtest/gtest.h>

#include "kernel/communicator/communicator.hpp"
#include "kernel/session/runtime.hpp"

namespace weft {
namespace {

void expect_refusal(const Result<>& result, std::string_view words) {
  EXPECT_FALSE(result);
  EXPECT_NE(last_failure().find(words), std::string::npos) << last_failure();
}

TEST(World, StartsAndEndsOnceWithoutALauncher) {
  const auto find_world = [] { return communicators.find(reinterpret_cast<std::uintptr_t>(MPI_COMM_WORLD)); };
  expect_refusal(finalize_world(), "MPI_Init has not been called");

  ASSERT_TRUE(start_world(MPI_THREAD_FUNNELED));
  EXPECT_EQ(world_thread_level(), MPI_THREAD_FUNNELED);
  EXPECT_EQ(find_world()->size(), 1);
  expect_refusal(start_world(MPI_THREAD_SINGLE), "already initialized");

  ASSERT_TRUE(finalize_world());
  EXPECT_EQ(find_world(), nullptr);
  EXPECT_FALSE(runtime_held());
  expect_refusal(finalize_world(), "already been called");
  expect_refusal(start_world(MPI_THREAD_SINGLE), "after MPI_Finalize");
}

}  // namespace
}  // namespace weft
