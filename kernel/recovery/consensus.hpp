// Consensus is one rank's part in an agreement that any number of ranks may die in. It knows nothing of messaging.
//
// Votes go up a tree and the decision comes down. A rank's parent is its nearest live ancestor, or else the lowest live
// rank, which is the root. The root decides once all its children have voted. A rank takes no decision from one that
// it knows to be dead, and votes only to its present parent. So while a rank is undecided, so are all who have voted to
// it, and a new root either decides first or is told the decision by a child that has it.
//
// This needs a rank that has decided to answer any later vote or question with the decision, and that a rank which is
// said to be dead is.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/communicator/context_block.hpp"

namespace weft {

// A vote, the votes of several ranks, or the decision. Counting a vote twice changes nothing.
struct Ballot {
  void merge(const Ballot& other);
  std::string encode() const;
  // Nothing if the bytes are no ballot.
  static std::optional<Ballot> decode(std::string_view bytes);

  std::array<std::int32_t, 2> flags{~0, ~0};  // of each group
  std::uint32_t oldest_open = 0;              // of the communicator's agreements, on any voter
  std::map<std::int32_t, bool> failed;        // by rank: whether every voter had acknowledged it
  ContextBlock contexts;                      // which the root may add to the decision
};

class Consensus {
 public:
  enum class Word : std::int32_t { vote, question, decision };
  struct Means {
    std::function<void(int to, Word word, const Ballot& ballot)> tell;
    std::function<void(Ballot& decision)> complete;  // on the rank that decides
  };

  Consensus(int rank, int size, Ballot own, Means means);

  void hear(int from, Word word, const Ballot& ballot);
  void note_failure(int rank);
  // It has finalized, and answers nobody any more.
  void note_departure(int rank) { absent_.insert(rank); }
  // Acts on all that it has been told.
  void advance();

  const std::optional<Ballot>& decision() const { return decision_; }
  bool misses_anybody() const { return !absent_.empty(); }
  // Those of whom it must hear next, as of the latest advance().
  const std::vector<int>& awaited() const { return awaited_; }

 private:
  // Few levels, since each may cost a turn on a shared core.
  static constexpr int width = 8;

  static int natural_parent_of(int rank) { return (rank - 1) / width; }
  // This rank, if it is the root.
  int parent() const;
  void await_children_of(int rank);
  void await(int rank);
  void go_up();

  int rank_;
  int size_;
  Means means_;
  Ballot tally_;
  std::optional<Ballot> decision_;
  std::set<int> absent_;
  std::set<int> voters_;
  std::set<int> askers_;  // who are owed the decision
  std::set<int> asked_;
  std::vector<int> awaited_;
  int voted_to_ = -1;
};

}  // namespace weft
