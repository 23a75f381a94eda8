#include "ipc/chooser.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace weft::ipc {
namespace {

// Of 10,000 uses, how many take the other way. The usual way takes 100 ns in a period of 1000.
int others(Chooser& chooser, Chooser::Use other) {
  int count = 0;
  for (int use = 0; use < 10000; ++use) {
    const Chooser::Choice choice = chooser.next();
    count += choice.other ? 1 : 0;
    if (choice.timed) chooser.record(choice, choice.other ? other : Chooser::Use{1, 100, 1000}, 4);
  }
  return count;
}

TEST(Chooser, FollowsTheQuickerWayAsThatChanges) {
  Chooser chooser;
  EXPECT_GT(others(chooser, {1, 50, 950}), 9800);
  EXPECT_LT(others(chooser, {1, 200, 1100}), 2200);
  EXPECT_LT(others(chooser, {1, 200, 1100}), 100);
}

TEST(Chooser, KeepsTheUsualWayInATie) {
  Chooser chooser;
  EXPECT_LT(others(chooser, {1, 97, 1000}), 100);
}

TEST(Chooser, RestsOnTheUsualWayOnlyBetweenTrialsThatItHasWon) {
  for (const Nanoseconds other_time : {50, 200}) {
    Chooser chooser;
    int rests = 0;
    for (int use = 0; use < 10000; ++use) {
      const bool is_resting = chooser.rests_on_usual();
      const Chooser::Choice choice = chooser.next();
      EXPECT_EQ(is_resting, !choice.other && !choice.timed);
      rests += is_resting ? 1 : 0;
      if (choice.timed) chooser.record(choice, {1, choice.other ? other_time : 100});
    }
    EXPECT_EQ(rests > 9800, other_time > 100);
  }
}

TEST(Chooser, TriesNoOtherWayWhileTheUsualOneIsUnbeatable) {
  for (const Nanoseconds unbeatable : {Nanoseconds{0}, std::numeric_limits<Nanoseconds>::max()}) {
    Chooser chooser;
    bool tried = false;
    const auto write = [&](Chooser::Choice choice) { tried |= choice.other; };
    for (int use = 0; use < 1000; ++use) chooser.write(1, write, unbeatable);
    EXPECT_EQ(tried, unbeatable == 0);
  }
}

TEST(Chooser, JudgesTheTwoMessagesOfAnExchangeTogether) {
  Chooser chooser;
  int count = 0;
  for (int use = 0; use < 10000; ++use) {
    const Chooser::Choice choice = chooser.next();
    const Nanoseconds time = choice.other ? 36 : (use % 2 == 0 ? 45 : 15);
    count += choice.other ? 1 : 0;
    if (choice.timed) chooser.record(choice, {1, time, time});
  }
  EXPECT_LT(count, 100);
}

TEST(Chooser, ShunsAQuickWayThatSlowsTheProgram) {
  Chooser chooser;
  EXPECT_LT(others(chooser, {1, 50, 2000}), 100);
}

}  // namespace
}  // namespace weft::ipc
