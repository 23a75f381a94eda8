#include "tools/mpiexec/streams/line_merger.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <sstream>

namespace weft::launch {
namespace {

using namespace std::chrono_literals;

class Merging : public testing::Test {
 protected:
  std::string say(int source, std::string_view text) {
    merger.add_text(source, text, now);
    return wait(0s);
  }

  std::string wait(std::chrono::milliseconds time) {
    std::string output;
    merger.release(now += time, output);
    return output;
  }

  LineMerger merger;
  LineMerger::Time now;
  int first = merger.add_source("");
  int second = merger.add_source("");
};

TEST_F(Merging, AnUnfinishedLineIsOvertakenUntilItIsShown) {
  EXPECT_EQ(say(first, "whole\npart"), "whole\n");
  EXPECT_EQ(say(second, "other\n"), "other\n");
  EXPECT_EQ(wait(LineMerger::prompt_delay), "part");
  EXPECT_EQ(say(second, "waits\n"), "");
  EXPECT_EQ(say(first, " and rest\nnext\n"), " and rest\nwaits\nnext\n");
}

TEST_F(Merging, ALineThatKeepsGrowingIsBrokenInTheEnd) {
  say(first, ".");
  wait(LineMerger::prompt_delay);
  EXPECT_EQ(say(second, "news\n"), "");
  for (auto waited = 500ms; waited < LineMerger::total_patience; waited += 500ms) {
    EXPECT_EQ(wait(500ms), "");
    EXPECT_EQ(say(first, "."), ".");
  }
  EXPECT_EQ(wait(500ms), "\nnews\n");
}

TEST_F(Merging, ASlowReaderBreaksNoLine) {
  say(first, "open");
  wait(LineMerger::prompt_delay);
  say(second, "news\n");
  merger.excuse_delay(now += 1h);
  EXPECT_EQ(wait(0s), "");
  EXPECT_EQ(say(first, " line\n"), " line\nnews\n");
}

TEST(LineMerger, EachSourcesLinesComeOutWholeAndInOrder) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    LineMerger merger;
    std::array<std::string, 3> written;
    for (std::size_t source = 0; source < written.size(); ++source) merger.add_source(std::to_string(source));
    std::string output;
    LineMerger::Time now;
    // All this takes less than the patience for an open line.
    for (int step = 0; step < 60; ++step) {
      const int source = random() % written.size();
      std::string text(random() % 8 == 0 ? random() % 100'000 : random() % 4, static_cast<char>('a' + step % 26));
      if (random() % 2 == 0) text.insert(random() % (text.size() + 1), "\n");
      written[source] += text;
      merger.add_text(source, text, now);
      merger.release(now += 1ms * (random() % 15), output);
    }
    for (std::size_t source = 0; source < written.size(); ++source) {
      written[source] += '\n';
      merger.add_text(source, "\n", now);
    }
    EXPECT_EQ(merger.release(now, output), std::nullopt);
    EXPECT_TRUE(merger.empty());

    std::array<std::string, 3> read;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) read.at(line[0] - '0') += line.substr(1) + '\n';
    EXPECT_TRUE(read == written) << "trial " << trial;
  }
}

}  // namespace
}  // namespace weft::launch
