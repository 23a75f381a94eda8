// Herald spreads notices: to this host's members, through the root to the other hosts, and to the agents of the jobs
// that this one has spawned or was spawned by. Each hears every notice once, however late it comes.
#pragma once

#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "tools/mpiexec/members/recipient.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

class Herald {
 public:
  enum class Audience : std::uint8_t { member, kin };

  // The root of a spawned job leaves it to its parents to say why the family ends.
  Herald(Tree& tree, bool spawned);
  Herald(const Herald&) = delete;

  void add(const std::shared_ptr<Recipient>& listener, Audience audience);
  // For a notice from this host.
  void announce(const Weft__Agent__Notice& notice);

 private:
  struct Listener {
    std::weak_ptr<Recipient> recipient;
    Audience audience;
  };

  // Says whether it was news.
  bool hear(const Weft__Agent__Notice& notice);
  void tell_verdict(const Weft__Agent__Notice& notice);
  static void tell(const Listener& listener, const Weft__Agent__Notice& notice);

  Tree& tree_;
  bool spawned_;
  std::vector<Listener> listeners_;
  std::vector<Weft__Agent__Notice> history_;
  std::set<std::tuple<int, std::uint64_t, int, std::uint64_t, bool>> heard_;
};

}  // namespace weft::launch
