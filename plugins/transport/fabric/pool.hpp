// Pool keeps the operations that a library has been given, each at a fixed address, and a few spare ones.
#pragma once

#include <list>

namespace weft::fabric {

// An Operation has a `position`. One that is taken again is as it was given back, with its buffer.
template <class Operation>
class Pool {
 public:
  // The one that take() will give. It may be filled in before that.
  Operation& next() {
    if (next_.empty()) [[unlikely]] {
      if (spare_.empty()) spare_.emplace_back();
      next_.splice(next_.end(), spare_, spare_.begin());
    }
    return next_.front();
  }
  Operation& take() {
    next();
    taken_.splice(taken_.end(), next_);
    taken_.back().position = std::prev(taken_.end());
    return taken_.back();
  }
  void give_back(Operation& operation) {
    spare_.splice(spare_.begin(), taken_, operation.position);
    if (spare_.size() > most_spare) spare_.pop_back();
  }
  void clear() {
    taken_.clear();
    next_.clear();
    spare_.clear();
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Operation& operation : taken_) visit(operation);
    for (Operation& operation : next_) visit(operation);
    for (Operation& operation : spare_) visit(operation);
  }
  std::list<Operation>& taken() { return taken_; }
  const std::list<Operation>& taken() const { return taken_; }

 private:
  // The credit of a few busy peers.
  static constexpr std::size_t most_spare = 256;

  std::list<Operation> taken_;
  std::list<Operation> next_;  // at most one
  std::list<Operation> spare_;
};

}  // namespace weft::fabric
