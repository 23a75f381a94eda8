// MatchTable finds the oldest node with a given envelope in constant time, however many are queued.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernel/messaging/envelope.hpp"
#include "kernel/messaging/queue.hpp"

namespace weft {

// Which fields of an envelope are wildcards, as a number below shape_count.
using Shape = int;
constexpr Shape exact = 0;
constexpr Shape from_any_source = 1;
constexpr Shape with_any_tag = 2;
constexpr Shape anything = from_any_source | with_any_tag;
constexpr int shape_count = 4;
constexpr Shape wild_shapes[] = {from_any_source, with_any_tag, anything};

constexpr Shape shape_of(Envelope pattern) {
  return (pattern.source == any_source ? from_any_source : 0) | (pattern.tag == any_tag ? with_any_tag : 0);
}

constexpr bool is_wild(Envelope pattern) { return (number(pattern.source) | number(pattern.tag)) < 0; }

// The pattern of that shape which matches `envelope`.
constexpr Envelope widen(Envelope envelope, Shape shape) {
  return {envelope.context, (shape & from_any_source) != 0 ? any_source : envelope.source,
          (shape & with_any_tag) != 0 ? any_tag : envelope.tag};
}

[[gnu::always_inline]] constexpr bool matches(Envelope pattern, Envelope envelope) {
  return pattern.context == envelope.context && (pattern.source == envelope.source || pattern.source == any_source) &&
         (pattern.tag == envelope.tag || pattern.tag == any_tag);
}

// A table files its nodes under their `envelope` widened to one shape, and links them by that strand. Every call on
// it passes the same shape, which is thereby a constant on the fast paths.
template <class Node>
class MatchTable {
  struct Any {
    bool operator()(const Node& /*node*/) const { return true; }
  };

 public:
  std::size_t size() const { return size_; }

  // After this, the next insertion cannot fail.
  [[gnu::always_inline]] void make_room(Shape shape) {
    if (size_ == capacity_) [[unlikely]] {
      grow(shape);
    }
  }

  [[gnu::always_inline]] void insert(Node& node, Envelope envelope, Shape shape) {
    make_room(shape);
    bucket(widen(envelope, shape)).push(node, shape);
    ++size_;
  }

  [[gnu::always_inline]] void remove(Node& node, Shape shape) {
    bucket(widen(node.envelope, shape)).remove(node, shape);
    --size_;
  }

  [[gnu::always_inline]] Node* find(Envelope key, Shape shape) {
    return size_ == 0 ? nullptr : search(bucket(key), key, shape);
  }

  // One particular node, which is most likely among the oldest or the newest.
  template <class Accept>
  Node* find_from_both_ends(Envelope key, Shape shape, Accept accept) {
    Node* older = size_ == 0 ? nullptr : bucket(key).front();
    for (Node* newer = older; older != nullptr; older = bucket(key).after(*older, shape)) {
      newer = newer->links[shape].previous;
      for (Node* node : {older, newer}) {
        if (widen(node->envelope, shape) == key && accept(*node)) return node;
      }
    }
    return nullptr;
  }

  // Finds, and removes the node if it suits.
  template <class Suits = Any>
  [[gnu::always_inline]] Node* take(Envelope key, Shape shape, Suits suits = {}) {
    if (size_ == 0) return nullptr;
    Queue<Node>& queue = bucket(key);
    Node* node = search(queue, key, shape);
    if (node == nullptr || !suits(*node)) return nullptr;
    queue.remove(*node, shape);
    --size_;
    return node;
  }

  // Nodes with the same key are visited oldest first. `visit` leaves this table alone.
  template <class Visit>
  void for_each(Shape shape, Visit visit) {
    for (const Queue<Node>& queue : buckets_) {
      for (Node* node = queue.front(); node != nullptr; node = queue.after(*node, shape)) visit(*node);
    }
  }

 private:
  static constexpr int first_bits = 8;
  // Small tables are sparse, for speed. Past this they are dense, so that buckets add little to a flood of envelopes.
  static constexpr int sparse_bits = 16;

  [[gnu::always_inline]] static Node* search(const Queue<Node>& queue, Envelope key, Shape shape) {
    Node* node = queue.front();
    while (node != nullptr && widen(node->envelope, shape) != key) node = queue.after(*node, shape);
    return node;
  }

  [[gnu::always_inline]] Queue<Node>& bucket(Envelope key) {
    // The halves of the last factor are the golden ratio and the root of two, which spread runs of tags and of ranks.
    const std::uint64_t tag_and_source = static_cast<std::uint32_t>(key.tag) | static_cast<std::uint64_t>(key.source)
                                                                                   << 32;
    return buckets_[(number(key.context) * 0x6c8e9cf5 + tag_and_source) * 0x9e3779b96a09e667 >> shift_];
  }

  [[gnu::noinline]] void grow(Shape shape) {
    const int bits = buckets_.empty() ? first_bits : 64 - shift_ + 1;
    std::vector<Queue<Node>> old(std::size_t{1} << bits);
    old.swap(buckets_);
    shift_ = 64 - bits;
    capacity_ = bits < sparse_bits ? buckets_.size() / 2 : buckets_.size() * 4;
    for (Queue<Node>& queue : old) {
      while (Node* node = queue.pop(shape)) bucket(widen(node->envelope, shape)).push(*node, shape);
    }
  }

  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  int shift_ = 0;
  std::vector<Queue<Node>> buckets_;
};

}  // namespace weft
