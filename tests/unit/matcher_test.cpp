#include "kernel/messaging/matcher.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>

namespace weft {
namespace {

bool matches(const Envelope& pattern, const Envelope& envelope) {
  return pattern.context == envelope.context && (pattern.source == any_source || pattern.source == envelope.source) &&
         (pattern.tag == any_tag || pattern.tag == envelope.tag);
}

class MatcherModel : public testing::TestWithParam<int> {};

// The model is the standard's own: two lists, searched from the front.
TEST_P(MatcherModel, AgreesWithTwoLists) {
  std::mt19937 random(GetParam());
  Matcher matcher;
  std::list<Request> receives;
  std::list<Message> messages;
  const unsigned tags = GetParam() % 2 == 0 ? 3 : 400;
  for (int step = 0; step < 6000; ++step) {
    Envelope envelope{Context{random() % 2}, Rank(random() % 3), Tag(random() % tags)};
    // Long runs of one side make both queues deep, and wildcards come only once messages are waiting.
    if (random() % 10 < (step / 1000 % 2 == 0 ? 9 : 1)) {
      const auto expected = std::ranges::find_if(receives, [&](Request& at) { return matches(at.envelope, envelope); });
      ASSERT_EQ(matcher.take_receive(envelope), expected == receives.end() ? nullptr : &*expected);
      if (expected == receives.end()) {
        messages.emplace_back().envelope = envelope;
        matcher.keep(messages.back());
      } else {
        receives.erase(expected);
      }
      continue;
    }
    if (step > 500 && random() % 4 == 0) envelope = widen(envelope, static_cast<Shape>(random() % shape_count));
    const auto expected = std::ranges::find_if(messages, [&](Message& at) { return matches(envelope, at.envelope); });
    ASSERT_EQ(matcher.find_message(envelope), expected == messages.end() ? nullptr : &*expected);
    if (expected == messages.end()) {
      receives.emplace_back().envelope = envelope;
      matcher.post(receives.back(), envelope);
    } else {
      matcher.remove(*expected);
      messages.erase(expected);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, MatcherModel, testing::Range(0, 6));

}  // namespace
}  // namespace weft
