// Attention guesses whether a neighbour is in MPI. One that is serves a request sooner than a copy between processes
// can; one that computes takes a hundred times longer, for its service thread must be woken first.
#pragma once

#include <algorithm>
#include <utility>

#include "ipc/clock.hpp"

namespace weft::onesided {

class Attention {
 public:
  // Whether a small operation should be a copy. A long run of them is quicker as requests in any case.
  bool prefers_copy() const { return !attentive_ && std::max(run_, former_run_) < most_copies; }
  void count() { run_ = std::min(run_ + 1, most_copies); }
  void note_flush() {
    if (run_ > 0) former_run_ = std::exchange(run_, 0);
  }

  // Beside a copy goes a ping, for which nobody waits and nobody is woken. Says whether one is due.
  bool take_ping() {
    if (pinged_at_ != 0) return false;
    pinged_at_ = ipc::now();
    return true;
  }
  bool awaits_pong() const { return pinged_at_ != 0; }
  bool pong_is_late() const { return ipc::now() - pinged_at_ >= quick_pong; }
  void note_pong() {
    quick_pongs_ = pong_is_late() ? 0 : quick_pongs_ + 1;
    attentive_ |= quick_pongs_ >= pongs_to_trust;
    pinged_at_ = 0;
  }

  void trust() { attentive_ = true; }

  void note_asking() {
    asked_at_ = ipc::now();
    knocked_ = false;
  }
  // Whether to wake its service thread now. A wait would, but only after giving it much more time.
  bool take_knock() {
    return !attentive_ && !knocked_ && ipc::now() - asked_at_ > quick_pong && !std::exchange(knocked_, true);
  }
  void note_answered() {
    attentive_ = ipc::now() - asked_at_ < slow_answer;
    quick_pongs_ = 0;
  }

 private:
  // Together they take about as long as waking the service thread.
  static constexpr int most_copies = 32;
  // A little more than the copy that it is sent beside.
  static constexpr ipc::Nanoseconds quick_pong = 5 * ipc::microsecond;
  static constexpr int pongs_to_trust = 4;
  static constexpr ipc::Nanoseconds slow_answer = 20 * ipc::microsecond;

  ipc::Nanoseconds pinged_at_ = 0;
  ipc::Nanoseconds asked_at_ = 0;
  int quick_pongs_ = 0;
  int run_ = 0;  // of small operations since the last flush
  int former_run_ = 0;
  bool knocked_ = false;
  bool attentive_ = false;
};

}  // namespace weft::onesided
