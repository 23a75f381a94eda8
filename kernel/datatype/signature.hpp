// Questions about a datatype's signature: the scalars that its packed bytes hold, in order.
#pragma once

#include <optional>
#include <vector>

#include "kernel/datatype/datatype.hpp"

namespace weft {

// How many scalars the first `size` packed bytes of an array of `type` hold. Nothing if they end inside one.
std::optional<Count> scalars_in(const Datatype& type, Bytes size);

// How many packed bytes the first `scalars` scalars of an array of `type` take. Nothing if no size can hold them.
std::optional<Bytes> size_of_scalars(const Datatype& type, Count scalars);

// Walks the signature of `count` elements, one stretch of equal scalars at a time.
class ScalarWalk {
 public:
  struct Stretch {
    Scalar scalar;
    Count count;
  };

  ScalarWalk(const Datatype& type, Count count) : stack_{{&type, count, 0}} {}

  std::optional<Stretch> next();

 private:
  struct Frame {
    const Datatype* type;
    Count elements_left;
    std::size_t next_member;
  };

  std::vector<Frame> stack_;
};

}  // namespace weft
