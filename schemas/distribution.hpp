// Distribution tells which node each rank is on, and DistributionBuilder makes the blocks that it reads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "node_block.h"

namespace weft {

using NodeBlocks = std::vector<weft_node_block>;

// Owns nothing. There is at least one block.
class Distribution {
 public:
  constexpr Distribution() = default;
  explicit Distribution(std::span<const weft_node_block> blocks) : blocks_(blocks) {}

  std::span<const weft_node_block> blocks() const { return blocks_; }
  int size() const { return blocks_.back().first_rank + blocks_.back().ranks; }
  int node_count() const { return blocks_.back().nodes_so_far; }

  // These take time logarithmic in the number of blocks.
  int node_of(int rank) const {
    const weft_node_block& block = block_of(rank);
    return block.first_node + (rank - block.first_rank) / block.ranks_each % block.nodes;
  }
  int first_rank(int node) const {
    const weft_node_block& block = *std::ranges::upper_bound(blocks_, node, {}, &weft_node_block::nodes_so_far);
    return block.first_rank + (node - block.first_node) * block.ranks_each;
  }
  // The first and the last rank of the turn in which `rank` was dealt. All between them are on its node.
  std::pair<int, int> turn_of(int rank) const {
    const weft_node_block& block = block_of(rank);
    const int first = rank - (rank - block.first_rank) % block.ranks_each;
    return {first, first + std::min(block.ranks_each, block.first_rank + block.ranks - first) - 1};
  }

  // These look at every block. The ranks are in order.
  std::vector<int> ranks_on(int node) const {
    std::vector<int> ranks;
    for (const weft_node_block& block : blocks_) {
      if (node < block.first_node || node >= block.first_node + block.nodes) continue;
      const std::int64_t each = block.ranks_each;
      for (std::int64_t turn = (node - block.first_node) * each; turn < block.ranks; turn += block.nodes * each) {
        const std::int64_t end = std::min<std::int64_t>(turn + each, block.ranks);
        for (std::int64_t place = turn; place < end; ++place)
          ranks.push_back(block.first_rank + static_cast<int>(place));
      }
    }
    return ranks;
  }
  // Whether each node's ranks follow each other.
  bool consecutive() const {
    int latest = 0;
    for (const weft_node_block& block : blocks_) {
      const bool comes_round = block.nodes > 1 && (block.ranks - 1) / block.ranks_each >= block.nodes;
      if (comes_round || block.first_node < latest) return false;
      latest = block.first_node + block.nodes - 1;
    }
    return true;
  }

 private:
  const weft_node_block& block_of(int rank) const {
    return *(std::ranges::upper_bound(blocks_, rank, {}, &weft_node_block::first_rank) - 1);
  }

  std::span<const weft_node_block> blocks_;
};

// Takes the ranks in order. A key is any number that tells a node from the others.
class DistributionBuilder {
 public:
  // The next `ranks` ranks, at least one, are on one node.
  void add(std::int64_t key, int ranks = 1) {
    const int node = number_of(key);
    if (node != turn_node_) end_turn();
    turn_node_ = node;
    turn_ranks_ += ranks;
  }

  // The next `ranks` ranks are dealt round the nodes of consecutive keys, `ranks_each` at a time. This takes constant
  // time for as long as new keys come as 0, 1, 2 and so on.
  void deal(std::int64_t first_key, int nodes, int ranks_each, int ranks) {
    nodes = std::min(nodes, (ranks - 1) / ranks_each + 1);
    if (nodes == 1) return add(first_key, ranks);
    if (numbers_.empty() && first_key >= 0 && first_key <= node_count_) {
      end_turn();
      node_count_ = std::max(node_count_, static_cast<int>(first_key) + nodes);
      return begin_block(static_cast<int>(first_key), nodes, ranks_each, ranks);
    }
    for (int turn = 0; ranks > 0; ++turn, ranks -= ranks_each)
      add(first_key + turn % nodes, std::min(ranks_each, ranks));
  }

  NodeBlocks finish() {
    end_turn();
    return std::move(blocks_);
  }

 private:
  // Keys that are their own numbers need no table.
  int number_of(std::int64_t key) {
    if (numbers_.empty() && key == node_count_) return node_count_++;
    if (numbers_.empty()) own_numbers_ = node_count_;
    if (key >= 0 && key < own_numbers_) return static_cast<int>(key);
    const auto [entry, is_new] = numbers_.try_emplace(key, node_count_);
    node_count_ += is_new;
    return entry->second;
  }

  void end_turn() {
    const int ranks = std::exchange(turn_ranks_, 0);
    if (ranks > 0 && (blocks_.empty() || !extend(blocks_.back(), ranks))) begin_block(turn_node_, 1, ranks, ranks);
  }

  bool extend(weft_node_block& block, int ranks) const {
    if (block.ranks % block.ranks_each != 0 || ranks > block.ranks_each) return false;
    const int turns = block.ranks / block.ranks_each;
    if (turns == block.nodes && turn_node_ == block.first_node + block.nodes) ++block.nodes;
    if (turn_node_ != block.first_node + turns % block.nodes) return false;
    block.ranks += ranks;
    block.nodes_so_far = std::max(block.nodes_so_far, turn_node_ + 1);
    return true;
  }

  void begin_block(int first_node, int nodes, int ranks_each, int ranks) {
    const weft_node_block before = blocks_.empty() ? weft_node_block{} : blocks_.back();
    blocks_.push_back({before.first_rank + before.ranks, ranks, first_node, nodes, ranks_each,
                       std::max(before.nodes_so_far, first_node + nodes)});
  }

  NodeBlocks blocks_;
  std::unordered_map<std::int64_t, int> numbers_;
  int own_numbers_ = 0;
  int node_count_ = 0;
  int turn_node_ = -1;  // the latest ranks, which are in no block yet
  int turn_ranks_ = 0;
};

}  // namespace weft
