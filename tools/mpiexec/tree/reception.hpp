// Reception lets an agent's children into the tree. It knows each by the public key on its card, which has come by a
// way that can be trusted: the output of ssh or srun, or another launcher's PMI.
#pragma once

#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

void knock(Wire& wire);

class Reception {
 public:
  // `greet` may send the first parcel to a child, ahead of those that wait for it.
  Reception(Tree& tree, std::function<void(int child, Wire&)> greet);
  Reception(const Reception&) = delete;

  // The card may come before or after the knock. The root may also be told of a host that is not its child, and then
  // sends that on to its parent.
  void expect(int host, const Card& card);
  // Sends away those that wait, and all that come later.
  void close();

 private:
  void hold(std::shared_ptr<Wire> wire);
  void admit(int host);

  Tree& tree_;
  std::function<void(int, Wire&)> greet_;
  std::map<int, Card> cards_;
  std::map<Key, int> expected_;
  std::map<Key, std::shared_ptr<Wire>> waiting_;
  bool closed_ = false;
};

}  // namespace weft::launch
