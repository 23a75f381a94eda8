// Window is memory that a group of ranks has opened to each other's operations. The onesided plugin carries them out.
#pragma once

#include "kernel/offer/conversions.hpp"
#include "kernel/offer/plugin_team.hpp"
#include "kernel/window/epochs.hpp"
#include "schemas/onesided.h"

namespace weft {

class Window : public PluginTeam {
 public:
  enum class Interface : bool { mpi, openshmem };

  // Collective. `memory` has no base if the flavor allocates one.
  static Result<Ref<Window>> open(Communicator& parent, int flavor, weft_window_memory memory, const Info& hints,
                                  Interface interface = Interface::mpi);
  // Collective. Call it before the handle is withdrawn.
  Result<> free();

  // Makes one of the plugin's calls on this window.
  template <class Call, class... Arguments>
  [[gnu::always_inline]] Result<> ask(Call weft_onesided_calls::* call, Arguments... arguments) const {
    return plugin_outcome((calls_->*call)(plugin_window_, arguments...));
  }
  template <class Call, class... Arguments>
  [[gnu::always_inline]] bool try_at_once(Call weft_onesided_calls::* call, Arguments... arguments) const {
    return (calls_->*call)(plugin_window_, arguments...) != 0;
  }
  // As the plugin's `order`. Both windows are OpenSHMEM's, and on one lane.
  Result<> order_before(const Window& later, int rank) const {
    return ask(&weft_onesided_calls::order, later.plugin_window_, rank);
  }
  // Counts `calls` towards the next breath, and takes it if it is due.
  void breathe(int calls = 1) const;
  // Says whether that was possible.
  bool try_to_end_exposure();

  int flavor() const { return flavor_; }
  // The value of one of the standard's keys for windows. Nothing for any other key.
  std::optional<void*> predefined_attribute(int keyval);

  Epochs& epochs() { return epochs_; }
  Info& hints() { return hints_; }
  Name& name() { return name_; }
  Attributes& attributes() { return attributes_; }

 private:
  Window(const ContextBlock& contexts, Communicator& parent, const weft_onesided_calls& calls, int flavor)
      : PluginTeam(contexts, parent), calls_(&calls), epochs_(parent.size()), flavor_(flavor) {}

  const weft_onesided_calls* calls_;
  weft_window* plugin_window_ = nullptr;
  Epochs epochs_;
  // The program is given the addresses of these four.
  MPI_Aint extent_ = 0;
  int unit_ = 1;
  int flavor_;
  int model_ = MPI_WIN_UNIFIED;
  void* base_ = nullptr;
  Info hints_;
  Name name_;
  Attributes attributes_;
};

extern HandleTable<Window> windows;

// Closes those that a failure has broken and the program has not freed, so that finalizing waits for none of their
// work.
void abandon_broken_windows();

// A loop that waits for a value in a window may never block. So once in this many flushes and unlocks, which makes it
// cost each about a nanosecond, a thread advances messages and yields a core that it shares.
constexpr int calls_per_breath = 64;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local int calls_until_breath;

}  // namespace weft
