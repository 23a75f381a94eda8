#include "kernel/messaging/biased_lock.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace weft {
namespace {

TEST(BiasedLock, ExcludesWhileTheFavourMoves) {
  BiasedLock::enable_bias();
  BiasedLock lock;
  long counted = 0;
  std::atomic<long> expected = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        for (int burst = 0; burst < 200; ++burst) {
          long own = 0;
          for (int step = 0; step < 1000; ++step) {
            if (thread < 2) {
              lock.lock();
            } else if (thread == 2 && step % 100 == 0) {
              lock.lock_as_guest();
            } else if (!lock.try_lock_as_guest()) {
              continue;
            }
            ++counted;
            ++own;
            lock.unlock();
          }
          expected += own;
        }
      });
    }
  }
  EXPECT_EQ(counted, expected);
}

TEST(BiasedLock, IsNotTriedSuccessfullyWhileHeld) {
  BiasedLock::enable_bias();
  BiasedLock lock;
  const std::lock_guard held(lock);
  std::jthread([&] { EXPECT_FALSE(lock.try_lock_as_guest()); }).join();
}

}  // namespace
}  // namespace weft
