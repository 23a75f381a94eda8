// `weft ps`, `weft status` and `weft swap`.
#include "kernel/control/warning.hpp"
#include "tools/weft/commands.hpp"
#include "tools/weft/json.hpp"
#include "tools/weft/running_job.hpp"

namespace weft::tools {
namespace {

constexpr std::size_t longest_request = 256;

const char* or_dash(const char* text) { return *text == '\0' ? "-" : text; }

const Weft__Agent__Links& links_of(const Weft__Agent__RankStatus& rank) {
  static const Weft__Agent__Links none = WEFT__AGENT__LINKS__INIT;
  return rank.links != nullptr ? *rank.links : none;
}

const Weft__Agent__Collectives& collectives_of(const Weft__Agent__RankStatus& rank) {
  static const Weft__Agent__Collectives none = WEFT__AGENT__COLLECTIVES__INIT;
  return rank.collectives != nullptr ? *rank.collectives : none;
}

std::string title(const Weft__Agent__Collectives& plugins) {
  if (*plugins.planner == '\0') return "-";
  const std::string mover = *plugins.mover != '\0' ? fmt::format("{}@{},", plugins.mover, plugins.mover_version) : "";
  return fmt::format("{}{}@{}{}", mover, plugins.planner, plugins.planner_version,
                     plugins.in_sidecar ? ":sidecar" : "");
}

toml::table describe(const Weft__Agent__Collectives& plugins) {
  const toml::table planner{{"name", plugins.planner},
                            {"version", plugins.planner_version},
                            {"placement", plugins.in_sidecar ? "sidecar" : "in_process"},
                            {"sidecar_pid", plugins.sidecar_pid}};
  const toml::table mover{{"name", plugins.mover}, {"version", plugins.mover_version}, {"serves", plugins.crews}};
  return toml::table{{"planner", planner}, {"mover", mover}};
}

toml::table describe(pid_t pid, const Weft__Agent__JobStatus& job) {
  return toml::table{{"pid", pid},
                     {"size", job.size},
                     {"nodes", job.nodes},
                     {"transport", job.transport},
                     {"seconds", job.seconds},
                     {"command", job.command}};
}

toml::table describe(const Weft__Agent__RankStatus& rank) {
  const Weft__Agent__Links& links = links_of(rank);
  const toml::table transport{{"name", links.name},
                              {"version", links.version},
                              {"placement", links.sidecar_pid != 0 ? "sidecar" : "in_process"},
                              {"sidecar_pid", links.sidecar_pid},
                              {"links", links.count},
                              {"bytes_sent", links.bytes_sent},
                              {"bytes_received", links.bytes_received},
                              {"breaks", links.breaks},
                              {"frames_replayed", links.frames_replayed}};
  return toml::table{{"rank", rank.rank},
                     {"pid", rank.pid},
                     {"node", rank.node},
                     {"host", rank.host},
                     {"state", rank.state},
                     {"transport", transport},
                     {"collective", describe(collectives_of(rank))}};
}

constexpr std::string_view job_row = "{:>8} {:>6} {:>5} {:>9}  {:<18}  {}\n";
constexpr std::string_view rank_row = "{:>6} {:>8} {:>5}  {:<13}  {:<12} {:>8} {:>5} {:>13} {:>13} {:>6}  {:<24}  {}\n";

void print(pid_t pid, const Weft__Agent__JobStatus& job) {
  fmt::print(job_row, pid, job.size, job.nodes != 0 ? std::to_string(job.nodes) : "-", running_time(job),
             or_dash(job.transport), job.command);
}

void print_job_heading() { fmt::print(job_row, "JOB", "RANKS", "NODES", "TIME", "TRANSPORT", "COMMAND"); }

void print(const Weft__Agent__RankStatus& rank) {
  const Weft__Agent__Links& links = links_of(rank);
  fmt::print(rank_row, rank.rank, rank.pid, rank.node, rank.state,
             *links.name == '\0' ? "-" : fmt::format("{}@{}", links.name, links.version),
             links.sidecar_pid != 0 ? std::to_string(links.sidecar_pid) : "-", links.count, links.bytes_sent,
             links.bytes_received, links.breaks, title(collectives_of(rank)), rank.host);
}

}  // namespace

Result<> list_jobs(Format format) {
  std::vector<RunningJob> jobs = own_jobs();
  const Weft__Agent__AskStatus question = WEFT__AGENT__ASK_STATUS__INIT;
  for (RunningJob& job : jobs) job.ask(question.base, agent_patience);
  if (format == Format::text) print_job_heading();
  toml::array listed;
  for (const RunningJob& job : jobs) {
    auto answer = job.next_answer();
    if (!answer || (*answer)->kind_case != WEFT__AGENT__REPLY__KIND_JOB_STATUS) {
      if (!answer) warn(last_failure());
      continue;
    }
    if (format == Format::text) print(job.pid, *(*answer)->job_status);
    listed.push_back(describe(job.pid, *(*answer)->job_status));
  }
  if (format == Format::json) print_json(toml::table{{"jobs", listed}});
  return {};
}

Result<> show_status(int process, Format format) {
  RunningJob job = WEFT_TRY(find_job(process));
  const auto [ranks, answer] = WEFT_TRY(ask_for_report(job));

  if (format == Format::json) {
    toml::array described;
    for (const auto& rank : ranks) described.push_back(describe(*rank->rank_status));
    toml::table status = describe(job.pid, *answer->job_status);
    status.insert("ranks", described);
    print_json(status);
    return {};
  }
  print_job_heading();
  print(job.pid, *answer->job_status);
  fmt::print("\n");
  fmt::print(rank_row, "RANK", "PID", "NODE", "STATE", "TRANSPORT", "SIDECAR", "LINKS", "SENT", "RECEIVED", "BREAKS",
             "COLLECTIVES", "HOST");
  for (const auto& rank : ranks) print(*rank->rank_status);
  return {};
}

Result<> swap_plugin(int process, const SwapOptions& options, Format format) {
  if (options.request.empty() || options.request.size() > longest_request) {
    return fail(MPI_ERR_ARG, "\"{}\" is not of the form NAME[@VERSION][:sidecar]", options.request);
  }
  RunningJob job = WEFT_TRY(find_job(process));
  Weft__Agent__AskSwap question = WEFT__AGENT__ASK_SWAP__INIT;
  question.request = ipc::text_field(options.request);
  question.seconds = options.seconds;
  job.ask(question.base, options.seconds + agent_patience);
  const auto answer = WEFT_TRY(job.next_answer());
  if (answer->kind_case != WEFT__AGENT__REPLY__KIND_SWAPPED) return unknown_answer(job);

  const Weft__Agent__Swapped& swapped = *answer->swapped;
  if (format == Format::json) {
    print_json(
        toml::table{{"pid", job.pid}, {"from", swapped.former}, {"to", swapped.present}, {"ranks", swapped.ranks}});
  } else {
    fmt::print("job {}: {} rank{} switched from {} to {}\n", job.pid, swapped.ranks, swapped.ranks == 1 ? "" : "s",
               swapped.former, swapped.present);
  }
  return {};
}

}  // namespace weft::tools
