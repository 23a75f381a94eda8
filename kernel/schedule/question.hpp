// Question is all that a plan depends on. It names no communicator, so all communicators of one shape share plans.
#pragma once

#include <boost/container/small_vector.hpp>

#include "kernel/group/node_map.hpp"
#include "kernel/object/units.hpp"
#include "schemas/collective.h"

namespace weft {

// Lists up to this long need no allocation: enough for all the neighbours of a cell in three dimensions.
constexpr int short_list = 26;

struct Listed {
  boost::container::small_vector<Bytes, short_list> input_sizes;
  boost::container::small_vector<Bytes, short_list> output_sizes;
  // The shares of a reduce-scatter; or the destinations, and then the sources, of a neighbour exchange.
  boost::container::small_vector<std::int64_t, 2 * short_list> numbers;

  friend bool operator==(const Listed&, const Listed&) = default;
};

struct Question {
  weft_question fixed;
  Listed listed;
  Ref<const NodeMap> node_map;  // null on one node. Compared by identity

  // All but `nodes`, which is as long as the group.
  weft_question_lists lists() const {
    weft_question_lists lists{};
    if (node_map) {
      lists.node_blocks = node_map->distribution.blocks().data();
      lists.node_block_count = std::ssize(node_map->distribution.blocks());
    }
    if (fixed.input_blocks > 0) lists.input_sizes = listed.input_sizes.data();
    if (fixed.output_blocks > 0) lists.output_sizes = listed.output_sizes.data();
    if (fixed.collective == WEFT_REDUCE_SCATTER) lists.shares = listed.numbers.data();
    if (fixed.collective == WEFT_NEIGHBOUR_EXCHANGE) {
      lists.destinations = listed.numbers.data();
      lists.sources = listed.numbers.data() + fixed.input_blocks;
    }
    return lists;
  }
};

}  // namespace weft
