// The timing hook: each rank adds up its own times, and they are gathered at the end.
#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "ipc/clock.hpp"
#include "plugins/hook/output.hpp"
#include "plugins/hook/timing/summary.hpp"

namespace weft::timing {
namespace {

using ipc::Nanoseconds;

struct Total {
  void add(const weft_hook_call& call) {
    if (name.load(std::memory_order_relaxed) == nullptr) name = call.name;
    count.fetch_add(1, std::memory_order_release);
    time.fetch_add(call.ended - call.began, std::memory_order_relaxed);
    if (call.bytes != 0) bytes.fetch_add(call.bytes, std::memory_order_relaxed);
  }

  std::atomic<const char*> name = nullptr;
  std::atomic<std::int64_t> count = 0;
  std::atomic<std::int64_t> bytes = 0;
  std::atomic<Nanoseconds> time = 0;
};

struct Stage {
  Section section;
  std::string_view name;
  Nanoseconds time = 0;
};

struct State {
  void add_stage(Section section, std::string_view name, Nanoseconds time) {
    const std::lock_guard lock(mutex);
    auto stage = std::ranges::find(stages, name, &Stage::name);
    if (stage == stages.end()) stage = stages.insert(stage, {section, name});
    stage->time += time;
  }

  const weft_host& host;
  const weft_team_services& teams;
  std::array<Total, WEFT_HOOK_CALL_LIMIT> calls{};
  std::atomic<Nanoseconds> within_others = 0;  // of calls that the program's callbacks make

  std::mutex mutex{};
  std::vector<Stage> stages{};  // in the order in which they began
  Nanoseconds run_began = 0;    // 0 until the first init

  // The kernel makes one call of `convene` or `conclude` at a time.
  weft_hook_process process{};
  std::map<std::string, hook::Output> outputs{};
  hook::Output* output = nullptr;
};

constinit State* state = nullptr;
// The init or finalize that this thread is in, and has not counted.
constinit thread_local const char* present_call = nullptr;
constinit thread_local Nanoseconds present_began = 0;

void count_present_call(Nanoseconds ended) {
  if (present_call == nullptr) return;
  state->add_stage(Section::init_or_finalize, std::exchange(present_call, nullptr), ended - present_began);
}

void init_top(const char* call, Nanoseconds began) noexcept {
  present_call = call;
  present_began = began;
  state->add_stage(Section::init_or_finalize, call, 0);
  const std::lock_guard lock(state->mutex);
  if (state->run_began == 0) state->run_began = began;
}

void init_phase(const char* phase, Nanoseconds began, Nanoseconds ended) noexcept {
  state->add_stage(Section::phase, phase, ended - began);
}

void finalize_top(const char* call) noexcept {
  present_call = call;
  present_began = ipc::now();
}

void call_end(const weft_hook_call* call) noexcept {
  state->calls[call->number].add(*call);
  if (call->depth > 0) state->within_others += call->ended - call->began;
}

int convene(weft_team* team, const weft_hook_process* process) noexcept {
  state->process = *process;
  const std::string given = state->host.setting_text(&state->host, "output");
  if (team->rank != 0 || given.empty()) return MPI_SUCCESS;
  const std::string path = given + hook::distinction(*team, *process);
  state->output = &state->outputs.try_emplace(path, path).first->second;
  if (state->output->failure().empty()) return MPI_SUCCESS;
  return state->teams.fail(MPI_ERR_OTHER, ("timing: " + state->output->failure() + ". Check timing_output").c_str());
}

// Takes all that has been counted.
Summary summarize(Nanoseconds ended) {
  Summary summary(state->process.rank);
  const std::lock_guard lock(state->mutex);
  for (const Stage& stage : std::exchange(state->stages, {})) summary.add(stage.section, stage.name, 0, 0, stage.time);
  std::int64_t all_count = 0;
  Nanoseconds all_time = -state->within_others.exchange(0);
  for (Total& total : state->calls) {
    const std::int64_t count = total.count.exchange(0);
    if (count == 0) continue;
    const Nanoseconds time = total.time.exchange(0);
    summary.add(Section::call, total.name.load(), count, total.bytes.exchange(0), time);
    all_count += count;
    all_time += time;
  }
  summary.add(Section::all_calls, "all calls", all_count, 0, all_time);
  summary.add(Section::whole_run, "whole run", 0, 0, ended - std::exchange(state->run_began, ended));
  return summary;
}

void conclude(weft_team* team, Nanoseconds ended) noexcept {
  count_present_call(ended);
  Summary summary = summarize(ended);
  summary.gather(state->teams, *team);
  if (team->rank != 0) return;
  const std::string table = summary.table(state->process.size);
  if (state->output == nullptr) {
    hook::write_all(STDERR_FILENO, table);
    return;
  }
  state->output->write(table);
  if (!state->output->failure().empty()) state->host.warn(&state->host, state->output->failure().c_str());
}

constexpr weft_hook_calls calls{
    .size = sizeof(weft_hook_calls),
    .init_top = init_top,
    .init_phase = init_phase,
    .init_bottom = [](const char*, const weft_hook_process*) noexcept { count_present_call(ipc::now()); },
    .finalize_top = finalize_top,
    .finalize_bottom = [](const char*) noexcept { count_present_call(ipc::now()); },
    .call_end = call_end,
    .convene = convene,
    .conclude = conclude};

}  // namespace
}  // namespace weft::timing

WEFT_PLUGIN_ENTRY(hook, host) {
  using namespace weft::timing;
  state = new State{*host, *static_cast<const weft_team_services*>(host->services(host, WEFT_TEAM_SERVICES))};
  return &calls;
}
