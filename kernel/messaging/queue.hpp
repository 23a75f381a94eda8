// Queue is an intrusive first-in, first-out list whose head is one word, so that it also serves as a hash bucket.
#pragma once

namespace weft {

template <class Node>
struct Links {
  Node* next;
  Node* previous;
};

// A node has an array of `links`, one for each queue that it can be in at once. `strand` picks the entry.
template <class Node>
class Queue {
 public:
  bool empty() const { return head_ == nullptr; }
  Node* front() const { return head_; }
  // Null after the last.
  Node* after(const Node& node, int strand = 0) const {
    Node* next = node.links[strand].next;
    return next == head_ ? nullptr : next;
  }

  void push(Node& node, int strand = 0) {
    if (head_ == nullptr) {
      head_ = &node;
      node.links[strand] = {&node, &node};
      return;
    }
    Node* last = head_->links[strand].previous;
    node.links[strand] = {head_, last};
    last->links[strand].next = &node;
    head_->links[strand].previous = &node;
  }

  void remove(Node& node, int strand = 0) {
    const auto [next, previous] = node.links[strand];
    next->links[strand].previous = previous;
    previous->links[strand].next = next;
    if (head_ == &node) head_ = next == &node ? nullptr : next;
  }

  // Null if empty.
  Node* pop(int strand = 0) {
    Node* node = head_;
    if (node != nullptr) remove(*node, strand);
    return node;
  }

 private:
  Node* head_ = nullptr;
};

}  // namespace weft
