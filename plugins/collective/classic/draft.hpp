// Draft is a plan being written. It puts in the waits that the data needs, so an algorithm reads as plain steps.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "plugins/collective/classic/range.hpp"

namespace weft::classic {

class Draft {
 public:
  Draft();

  void send(int peer, Range from = {});
  void receive(int peer, Range to = {});
  void copy(Range to, Range from);
  void combine(Range to, Range left, Range right);

  void wait_for_receives();
  void wait_for_all();
  // Ends the plan, and then begins each receive early, so that data can arrive while what came before is worked on.
  void finish();
  // Bounds the transfers in flight by waiting for the oldest. Call it only between rounds that all ranks go through
  // in one order: then the rank that is furthest behind waits for transfers that the others have begun.
  void throttle();
  // Declares that no later step touches the transfers in flight. They are waited for last, and cost no time till then.
  void set_aside();

  Range scratch(Bytes length);
  // Scratch that the next call of spare or scratch gives out again.
  Range spare(Bytes length) const { return {{WEFT_SCRATCH, top_}, length}; }

  // Gives back the scratch that was taken during its life.
  class Scope {
   public:
    explicit Scope(Draft& draft) : draft_(draft), top_(draft.top_), reach_(std::exchange(draft.reach_, 0)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      draft_.top_ = top_;
      draft_.reach_ = std::max(draft_.reach_, reach_);
    }

    // How far steps have reached into that scratch.
    Bytes used() const { return std::max<Bytes>(draft_.reach_ - top_, 0); }

   private:
    Draft& draft_;
    Bytes top_;
    Bytes reach_;
  };

  const std::vector<weft_step>& steps() const { return steps_; }
  // Counts only what steps touch, so an algorithm may take scratch that some ranks never use.
  Bytes scratch_bytes() const { return reach_; }

 private:
  enum class Use { read, write };
  struct Transfer {
    int step;
    Range range;
    Use use;
  };

  void prepare(Range range, Use use);
  std::size_t earliest_place(const std::vector<int>& order, const weft_step& receive) const;
  template <class Predicate>
  void wait_if(Predicate predicate);

  std::vector<weft_step> steps_;
  std::vector<Transfer> in_flight_;
  std::vector<Transfer> aside_;
  Bytes top_ = 0;
  Bytes reach_ = 0;  // the end of the scratch that steps have touched, since the innermost scope began
};

}  // namespace weft::classic
