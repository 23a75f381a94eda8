// Question is all that a plan depends on. It names no communicator, so all communicators of one shape share plans.
#pragma once

#include <boost/container/small_vector.hpp>
#include <tuple>

#include "kernel/object/units.hpp"
#include "schemas/collective.h"

namespace weft {

// Lists up to this long need no allocation: enough for the neighbours in a grid of four dimensions.
constexpr int short_list = 8;

struct Question {
  weft_question fixed;
  boost::container::small_vector<Bytes, short_list> input_sizes;
  boost::container::small_vector<Bytes, short_list> output_sizes;
  // The shares of a reduce-scatter; or the destinations, and then the sources, of a neighbour exchange.
  boost::container::small_vector<std::int64_t, 2 * short_list> numbers;

  bool has_lists() const { return (input_sizes.size() | output_sizes.size() | numbers.size()) != 0; }

  // Messaging reaches the ranks of one node, so `nodes` stays null.
  weft_question_lists lists() const {
    weft_question_lists lists{};
    if (!input_sizes.empty()) lists.input_sizes = input_sizes.data();
    if (!output_sizes.empty()) lists.output_sizes = output_sizes.data();
    if (fixed.collective == WEFT_REDUCE_SCATTER) lists.shares = numbers.data();
    if (fixed.collective == WEFT_NEIGHBOUR_EXCHANGE) {
      lists.destinations = numbers.data();
      lists.sources = numbers.data() + fixed.input_blocks;
    }
    return lists;
  }

  friend bool operator==(const Question& one, const Question& other) {
    const auto fields = [](const weft_question& fixed) {
      return std::tie(fixed.collective, fixed.flags, fixed.rank, fixed.size, fixed.remote_size, fixed.root,
                      fixed.input_bytes, fixed.output_bytes, fixed.element_bytes);
    };
    if (fields(one.fixed) != fields(other.fixed)) return false;
    if (!one.has_lists()) [[likely]]
      return !other.has_lists();
    return one.input_sizes == other.input_sizes && one.output_sizes == other.output_sizes &&
           one.numbers == other.numbers;
  }
};

}  // namespace weft
