#include "kernel/hook/life.hpp"

#include <mutex>

#include "ipc/clock.hpp"
#include "kernel/communicator/derive.hpp"
#include "kernel/communicator/found.hpp"
#include "kernel/control/job.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/dynamic/parent.hpp"
#include "kernel/hook/activity.hpp"
#include "kernel/hook/call.hpp"
#include "kernel/hook/hooks.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/plugin_team.hpp"
#include "kernel/session/process_set.hpp"

namespace weft {
namespace {

constinit thread_local ipc::Nanoseconds phase_began = 0;
constinit thread_local bool concluded_in_this_call = false;

constinit std::mutex mutex;
constinit PluginTeam* present_team = nullptr;  // counted as a reference

weft_hook_process this_process_for_hooks() {
  const Job& job = *joined_job();
  return {static_cast<std::uint64_t>(job.self.job), number(job.self.rank), job.size, was_spawned() ? 1 : 0};
}

void end_phase_at(const char* phase, ipc::Nanoseconds time) {
  tell_hooks(&weft_hook_calls::init_phase, phase, std::exchange(phase_began, time), time);
}

Result<> convene(PluginTeam& team) {
  const weft_hook_process process = this_process_for_hooks();
  const InHook in_hook;
  for (const weft_hook_calls& hook : hooks()) {
    if (hook.convene != nullptr) WEFT_TRY(plugin_outcome(hook.convene(&team, &process)));
  }
  return {};
}

void conclude(PluginTeam& team) {
  tell_hooks_in_reverse(&weft_hook_calls::conclude, static_cast<weft_team*>(&team), ipc::now());
  team.close();
  concluded_in_this_call = true;
}

}  // namespace

Result<> around_init(const char* call, const std::function<Result<>()>& start) {
  const ipc::Nanoseconds began = ipc::now();
  WEFT_TRY(load_settings());
  const ipc::Nanoseconds settled = ipc::now();
  Result<> outcome = load_hooks();
  if (hooks().empty()) return outcome ? start() : outcome;

  // The hooks may make calls that fail.
  std::string failure = outcome ? "" : last_failure();
  tell_hooks(&weft_hook_calls::init_top, call, began);
  if (outcome) {
    phase_began = began;
    end_phase_at("settings", settled);
    end_phase("hooks");
    outcome = start();
    if (!outcome) failure = last_failure();
    phase_began = 0;
  }
  if (!outcome) {
    tell_hooks_in_reverse(&weft_hook_calls::init_error, call, outcome.error().code, failure.c_str());
    return fail(outcome.error().code, "{}", failure);
  }
  const weft_hook_process process = this_process_for_hooks();
  tell_hooks_in_reverse(&weft_hook_calls::init_bottom, call, &process);
  return {};
}

void end_phase(const char* phase) {
  if (!hooks().empty() && phase_began != 0) end_phase_at(phase, ipc::now());
}

Result<> around_finalize(const char* call, const std::function<Result<>()>& stop) {
  if (hooks().empty() && !calls_watched()) return stop();
  CallNumber unknown = 0;
  const std::int32_t number = number_call(unknown, call);
  const bool metered = meter_entry(number, 0, ipc::now());
  concluded_in_this_call = false;
  tell_hooks(&weft_hook_calls::finalize_top, call);
  const Result<> outcome = stop();
  tell_hooks_in_reverse(&weft_hook_calls::finalize_bottom, call);
  if (metered) meter_exit(number, ipc::now());
  return outcome;
}

Result<> convene_hooks(Communicator& communicator) {
  if (collective_hooks().empty()) return {};
  if (communicator.size() != joined_job()->size || !communicator.group().guests().empty()) return {};
  const std::lock_guard lock(mutex);
  if (present_team != nullptr) return {};
  Ref<Communicator> parent = &communicator;
  if (!communicator.predefined()) {
    // Where threads make several communicators at once, another may be the first on another rank.
    const Occasion occasion(Occasion::Kind::hooks, "");
    parent = WEFT_TRY(found(*make<Group>(whole_job()), communicator.session(), occasion));
  }
  auto team = make<PluginTeam>(WEFT_TRY(next_contexts(*parent)), *parent, PluginTeam::Ties::loose);
  WEFT_TRY(convene(*team));
  present_team = team.detach();
  end_phase("convene");
  return {};
}

void conclude_hooks(const Session* session) {
  if (hooks().empty()) return;
  const std::lock_guard lock(mutex);
  if (present_team == nullptr || present_team->group().session() != session) return;
  conclude(*Ref<PluginTeam>(std::exchange(present_team, nullptr), false));
}

void conclude_hooks_of_world(Communicator& world) {
  if (!convene_hooks(world)) warn(last_failure());
  conclude_hooks(nullptr);
}

void conclude_hooks_at_last() {
  if (collective_hooks().empty() || concluded_in_this_call) return;
  const auto alone = make<Communicator>(ContextBlock::of_self(), Rank{0}, make<Group>(this_process()));
  const std::lock_guard lock(mutex);
  const auto team = make<PluginTeam>(own_mint().mint(), *alone, PluginTeam::Ties::loose);
  if (!convene(*team)) return warn(last_failure());
  conclude(*team);
}

}  // namespace weft
