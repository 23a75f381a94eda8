// Turns into errors the collectives that would wait for ever because their ranks disagree, or one was refused.
//
// A rank whose plan has stood still for long asks the rank that it waits for. That one answers only if it is sure that
// the wait is in vain: it is done with the collective, or its own plan has other messages for the asker. So a correct
// program sends nothing but a rare question, and no answer can fail it.
#pragma once

#include <array>
#include <cstdint>

#include "kernel/messaging/envelope.hpp"
#include "kernel/messaging/queue.hpp"
#include "kernel/schedule/plan_run.hpp"

namespace weft {

class Channel;

// One for each lane, and used under its lock.
class Inquiry {
 public:
  static Inquiry& of(const Lane& lane);

  // Only numbered collectives take part.
  void note_start(PlanRun& run) { running_.push(run); }
  void note_end(PlanRun& run) {
    running_.remove(run);
    ended_.add(name_of(run.call()));
  }
  // Of the latest.
  void forget_end() { ended_.retract(); }
  // Of a collective that this rank will never start: in any of its turns, if it is persistent.
  void note_refusal(const Description& call) { refused_.add(name_of(call)); }
  // Spares the ranks that a run has given up on the time until they would ask.
  static void announce_end(Lane& lane, const PlanRun& run);

  // For a call that has waited for long. Says whether it has given up a run.
  bool look_at_stalls(Lane& lane);
  // Has each run that stands still ask its peer at the next look, and then not for a long time.
  void ask_again();
  // Whether a run has yet to ask, or will soon do so again. The answer may end it.
  bool is_inquiring() const;
  // Takes in an active message of `inquiry_context`.
  void hear(Lane& lane, Channel& channel, const std::byte* bytes, Bytes size);

 private:
  struct Name {
    Context context;
    std::uint64_t turn;
    std::uint32_t tag;

    bool operator==(const Name&) const = default;
  };
  struct Note;

  // A rank that has gone further ahead than this leaves the others waiting.
  class Latest {
   public:
    void add(const Name& name) { names_[count_++ % names_.size()] = name; }
    void retract() { names_[--count_ % names_.size()] = {}; }
    bool holds(const Name& name) const;

   private:
    std::array<Name, 128> names_{};
    std::size_t count_ = 0;
  };

  static Name name_of(const Description& call) { return {call.endpoint.context(), call.turn, call.tag}; }
  PlanRun* find(const Name& name) const;
  static void tell(Channel& channel, const Note& note);
  static Note note_for(const PlanRun& run, int peer);
  bool look_at(Lane& lane, PlanRun& run, ipc::Nanoseconds now, int& questions_left);
  void answer(Lane& lane, Channel& channel, const Note& question);

  Queue<PlanRun> running_;
  ipc::Nanoseconds next_look_ = 0;
  Latest ended_;
  Latest refused_;
};

// No communicator has it.
constexpr Context inquiry_context{};

}  // namespace weft
