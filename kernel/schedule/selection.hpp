// Selection is the collective plugins that serve together: a planner, and perhaps a mover that takes what it can.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/error/result.hpp"

struct weft_mover_calls;

namespace weft {

class Planner;
struct Plugin;

// Names a selection alike on all ranks of a job. A job begins with the one that its settings ask for.
enum class Edition : std::uint64_t { first = 0 };

// Thread-safe, and never destroyed. The first edition loads each plugin when it is first needed.
class Selection {
 public:
  // The first edition stands in for one that this process has not prepared.
  static Selection& of(Edition edition);
  // The one for communicators that inherit none.
  static Edition present();

  // Whether the first name in a request is that of a collective plugin.
  static bool is_asked_for(std::string_view request);
  // The exact requests that would meet this one, best first. It lists a mover, a planner or both, as NAME[@VERSION] and
  // with a comma between. The present planner stays if it names none.
  static Result<std::vector<std::string>> survey(std::string_view request);
  static Result<> prepare(Edition edition, std::string_view exact_request);
  static void make_present(Edition edition);
  static void abandon(Edition edition);

  Result<Planner*> planner() {
    Planner* const known = planner_.load(std::memory_order_acquire);
    return known != nullptr ? known : open_planner();
  }
  // The same on all ranks, even where the mover then proves to be missing.
  bool wants_mover() const { return wants_mover_; }
  // Null if it cannot be had.
  const weft_mover_calls* mover();

  // These load nothing. Null if there is none.
  const Plugin* mover_plugin() const;
  const Plugin* planner_plugin() const;
  const Planner* opened_planner() const { return planner_.load(std::memory_order_acquire); }
  bool plans_in_sidecar() const;
  // As a request.
  std::string title() const;

 private:
  friend struct Selections;
  struct Mover;

  Result<Planner*> open_planner();

  bool wants_mover_ = false;
  std::atomic<Planner*> planner_ = nullptr;
  std::atomic<const Mover*> mover_ = nullptr;
};

}  // namespace weft
