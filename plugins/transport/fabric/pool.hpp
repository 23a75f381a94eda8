// Pool keeps the operations that a library has been given, each at a fixed address, and a few spare ones.
#pragma once

#include <list>

namespace weft::fabric {

// An Operation has a `position`. One that is taken again is as it was given back, with its buffer.
template <class Operation>
class Pool {
 public:
  Operation& take() {
    if (spare_.empty()) spare_.emplace_back();
    taken_.splice(taken_.end(), spare_, spare_.begin());
    taken_.back().position = std::prev(taken_.end());
    return taken_.back();
  }
  void give_back(Operation& operation) {
    spare_.splice(spare_.begin(), taken_, operation.position);
    if (spare_.size() > most_spare) spare_.pop_back();
  }
  void clear() {
    taken_.clear();
    spare_.clear();
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Operation& operation : taken_) visit(operation);
    for (Operation& operation : spare_) visit(operation);
  }
  std::list<Operation>& taken() { return taken_; }
  const std::list<Operation>& taken() const { return taken_; }

 private:
  // The credit of a few busy peers.
  static constexpr std::size_t most_spare = 256;

  std::list<Operation> taken_;
  std::list<Operation> spare_;
};

}  // namespace weft::fabric
