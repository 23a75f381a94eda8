// The trace hook: each rank records what it does, and rank 0 writes it all at the end.
#include "plugins/hook/trace/report.hpp"

namespace weft::trace {
namespace {

struct State {
  const weft_host& host;
  const weft_team_services& teams;
  Recorder recorder;

  // The kernel makes one call of `convene` or `conclude` at a time.
  weft_hook_process process{};
  std::map<std::string, Report> reports{};  // by stem
  Report* report = nullptr;
  std::vector<ClockReading> first_readings{};
};

constinit State* state = nullptr;
// The init or finalize that this thread is in, and has not recorded.
constinit thread_local const char* present_call = nullptr;
constinit thread_local Nanoseconds present_began = 0;

void begin_call(const char* call, Nanoseconds began) noexcept {
  note_program_thread();
  present_call = call;
  present_began = began;
}

void end_call(Nanoseconds ended) {
  if (present_call != nullptr) state->recorder.add_stay(std::exchange(present_call, nullptr), present_began, ended);
}

// Of two slices that begin together, Perfetto takes the one that comes first in the file for the outer. A phase
// comes before its call, so it keeps within that.
void add_phase(const char* phase, Nanoseconds began, Nanoseconds ended) noexcept {
  state->recorder.add_stay(phase, std::min(began + 1, ended), ended);
}

int convene(weft_team* team, const weft_hook_process* process) noexcept {
  state->process = *process;
  state->first_readings = compare_clocks({state->teams, *team});
  if (team->rank != 0) return MPI_SUCCESS;
  const std::string stem = state->host.setting_text(&state->host, "output") + hook::distinction(*team, *process);
  state->report = &state->reports.try_emplace(stem, stem, process->size, team->size == process->size).first->second;
  if (state->report->failure().empty()) return MPI_SUCCESS;
  return state->teams.fail(MPI_ERR_OTHER, ("trace: " + state->report->failure() + ". Check trace_output").c_str());
}

void conclude(weft_team* team, Nanoseconds ended) noexcept {
  end_call(ended);
  const Talk talk{state->teams, *team};
  Recording recording = state->recorder.take(state->process.rank);
  const std::vector<ClockReading> last_readings = compare_clocks(talk);
  if (team->rank != 0) return contribute(talk, state->process, std::move(recording));
  std::vector<ClockCorrection> clocks(last_readings.size());
  for (std::size_t node = 0; node < clocks.size(); ++node) {
    clocks[node] = {state->first_readings[node], last_readings[node]};
  }
  Report& report = *state->report;
  report.collect(talk, state->process, std::move(recording), clocks);
  if (!report.failure().empty()) return state->host.warn(&state->host, report.failure().c_str());
  hook::write_all(STDERR_FILENO, "weft: trace: wrote " + report.files() + '\n');
  if (!report.gaps().empty()) state->host.warn(&state->host, report.gaps().c_str());
}

constexpr weft_hook_calls calls{
    .size = sizeof(weft_hook_calls),
    .init_top = begin_call,
    .init_phase = add_phase,
    .init_bottom = [](const char*, const weft_hook_process*) noexcept { end_call(ipc::now()); },
    .finalize_top = [](const char* call) noexcept { begin_call(call, ipc::now()); },
    .finalize_bottom = [](const char*) noexcept { end_call(ipc::now()); },
    .call_begin = [](const weft_hook_call*) noexcept { note_program_thread(); },
    .call_end = [](const weft_hook_call* call) noexcept { state->recorder.add(*call); },
    .message_sent = [](const weft_hook_message* sent) noexcept { state->recorder.add(Event::Kind::departure, *sent); },
    .message_received = [](const weft_hook_message* got) noexcept { state->recorder.add(Event::Kind::receipt, *got); },
    .convene = convene,
    .conclude = conclude};

}  // namespace
}  // namespace weft::trace

WEFT_PLUGIN_ENTRY(hook, host) {
  using namespace weft::trace;
  state = new State{*host, *static_cast<const weft_team_services*>(host->services(host, WEFT_TEAM_SERVICES)),
                    Recorder(host->setting_number(host, "limit"))};
  return &calls;
}
