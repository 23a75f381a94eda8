// Relaying carries out a barrier or a short reduction among many ranks: operands go up a tree, and the result comes
// down it.
#pragma once

#include "plugins/collective/node/tree.hpp"
#include "plugins/collective/node/tuning.hpp"

namespace weft::node {

class Relaying {
 public:
  Relaying(Task& task, const Tuning& tuning) : task_(task), tuning_(tuning) {}

  // The vector must fit in one buffer.
  void begin();
  weft_headway advance();

 private:
  void grow();
  bool find(int writer, Track track, const std::byte*& data);
  std::byte* claim(Track track);
  void publish();
  bool go_up();
  bool go_down();

  Task& task_;
  const Tuning& tuning_;
  Branch branch_;
  Formula formula_;
  std::vector<const std::byte*> operands_;  // empty until the tree has grown

  Bytes length_ = 0;
  std::size_t found_ = 0;
  bool went_up_ = false;
};

}  // namespace weft::node
