#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>

#include "kernel/messaging/kept_messages.hpp"
#include "kernel/messaging/posted_receives.hpp"

namespace weft {
namespace {

bool fits(const Envelope& pattern, const Envelope& envelope) {
  return pattern.context == envelope.context && (pattern.source == any_source || pattern.source == envelope.source) &&
         (pattern.tag == any_tag || pattern.tag == envelope.tag);
}

class MatcherModel : public testing::TestWithParam<int> {};

// The model is the standard's own: two lists, searched from the front.
TEST_P(MatcherModel, AgreesWithTwoLists) {
  std::mt19937 random(GetParam());
  PostedReceives posted;
  KeptMessages kept;
  std::list<Request> receives;
  std::list<Message> messages;
  const unsigned tags = GetParam() % 2 == 0 ? 3 : 400;
  const int run_length = GetParam() % 3 == 0 ? 10 : 1000;
  for (int step = 0; step < 6000; ++step) {
    Envelope envelope{Context{random() % 2}, Rank(random() % 3), Tag(random() % tags)};
    if (!receives.empty() && random() % 200 == 0) {
      const auto cancelled = std::next(receives.begin(), static_cast<std::ptrdiff_t>(random() % receives.size()));
      posted.withdraw(*cancelled);
      receives.erase(cancelled);
    }
    ASSERT_EQ(posted.empty(), receives.empty());
    // Long runs of one side make both queues deep, and wildcards come only once messages are waiting.
    if (random() % 10 < (step / run_length % 2 == 0 ? 9 : 1)) {
      // Half are for the oldest receive, as in most programs.
      if (!receives.empty() && !is_wild(receives.front().envelope) && random() % 2 == 0) {
        envelope = receives.front().envelope;
      }
      const auto expected = std::ranges::find_if(receives, [&](Request& at) { return fits(at.envelope, envelope); });
      ASSERT_EQ(posted.take(envelope), expected == receives.end() ? nullptr : &*expected);
      if (expected == receives.end()) {
        messages.emplace_back().envelope = envelope;
        kept.keep(messages.back());
      } else {
        receives.erase(expected);
      }
      continue;
    }
    if (step > 500 && random() % 4 == 0) envelope = widen(envelope, static_cast<Shape>(random() % shape_count));
    const auto expected = std::ranges::find_if(messages, [&](Message& at) { return fits(envelope, at.envelope); });
    ASSERT_EQ(kept.find(envelope), expected == messages.end() ? nullptr : &*expected);
    if (expected == messages.end()) {
      receives.emplace_back().envelope = envelope;
      posted.post(receives.back());
    } else {
      kept.remove(*expected);
      messages.erase(expected);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, MatcherModel, testing::Range(0, 6));

}  // namespace
}  // namespace weft
