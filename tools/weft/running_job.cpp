#include "tools/weft/running_job.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/processes/process_tree.hpp"

namespace weft::tools {
namespace {

using Addresses = std::set<std::string>;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// By the pid that they claim.
std::map<pid_t, Addresses> agent_addresses() {
  const std::string mark = std::string(" @") + agent_address_prefix;
  std::map<pid_t, Addresses> addresses;
  std::ifstream sockets("/proc/net/unix");
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t at = line.find(mark);
    if (at != std::string::npos) addresses[std::atoi(&line[at + mark.size()])].insert(line.substr(at + 2));
  }
  return addresses;
}

std::optional<uid_t> owner_of(pid_t process) {
  struct stat status{};
  if (stat(fmt::format("/proc/{}", process).c_str(), &status) != 0) return std::nullopt;
  return status.st_uid;
}

bool shares_own_pids(pid_t process) {
  struct stat own{};
  struct stat other{};
  return stat("/proc/self/ns/pid", &own) == 0 && stat(fmt::format("/proc/{}/ns/pid", process).c_str(), &other) == 0 &&
         own.st_ino == other.st_ino;
}

// The same pid may be claimed from another pid namespace, so the agent must be seen to be its child, or to share its
// namespace.
std::optional<RunningJob> connect(pid_t claimed, const Addresses& addresses) {
  if (owner_of(claimed) != geteuid()) return std::nullopt;
  for (const std::string& address : addresses) {
    ipc::Connection agent = ipc::connect_to(address, ipc::Wait::no);
    const bool is_genuine = agent.socket && (launch::parent_of(agent.peer) == claimed || shares_own_pids(agent.peer));
    if (is_genuine) return RunningJob{claimed, std::move(agent.socket)};
  }
  return std::nullopt;
}

// Under another launcher, the agent is nobody's child and claims the pid of its host's first rank, so all are asked.
std::optional<RunningJob> job_with_member(pid_t process) {
  constexpr double patience = 2;
  Weft__Agent__AskMember question = WEFT__AGENT__ASK_MEMBER__INIT;
  question.process = process;
  std::vector<RunningJob> jobs = own_jobs();
  for (RunningJob& job : jobs) job.ask(question.base, patience);
  for (RunningJob& job : jobs) {
    auto answer = job.next_answer();
    if (answer && (*answer)->kind_case == WEFT__AGENT__REPLY__KIND_NOTED) return std::move(job);
  }
  return std::nullopt;
}

}  // namespace

void RunningJob::ask(const ProtobufCMessage& question, double seconds) {
  deadline = now() + seconds;
  // If the agent has gone, the wait for its answer tells.
  ipc::send_packet(socket.get(), ipc::enclose(weft__agent__request__descriptor, question));
}

Result<ipc::Unpacked<Weft__Agent__Reply>> RunningJob::next_answer() const {
  pollfd readable{socket.get(), POLLIN, 0};
  const double milliseconds = std::clamp<double>((deadline - now()) * 1000, 0, INT_MAX);
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, static_cast<int>(milliseconds))) <= 0) {
    return fail(MPI_ERR_OTHER, "job {} does not answer. Is its weft-agent process stopped?", pid);
  }
  auto reply = ipc::unpack(ipc::receive_packet(socket.get(), ipc::Wait::no), weft__agent__reply__unpack);
  if (!reply) return fail(MPI_ERR_OTHER, "job {} has ended, or runs under another version of Weft", pid);
  if (reply->kind_case == WEFT__AGENT__REPLY__KIND_REFUSAL) {
    return fail(MPI_ERR_OTHER, "job {}: {}", pid, reply->refusal->reason);
  }
  return reply;
}

Result<JobReport> ask_for_report(RunningJob& job, int watch_seconds) {
  Weft__Agent__AskStatus question = WEFT__AGENT__ASK_STATUS__INIT;
  question.ranks = 1;
  question.watch_seconds = watch_seconds;
  job.ask(question.base, agent_patience);
  JobReport report;
  report.job = WEFT_TRY(job.next_answer());
  while (report.job->kind_case == WEFT__AGENT__REPLY__KIND_RANK_STATUS) {
    report.ranks.push_back(std::exchange(report.job, WEFT_TRY(job.next_answer())));
  }
  if (report.job->kind_case != WEFT__AGENT__REPLY__KIND_JOB_STATUS) return unknown_answer(job);
  return report;
}

Error unknown_answer(const RunningJob& job) {
  return fail(MPI_ERR_OTHER, "job {} gave an unknown answer. Does it run under another version of Weft?", job.pid);
}

std::string running_time(const Weft__Agent__JobStatus& job) {
  return fmt::format("{}:{:02}:{:02}", job.seconds / 3600, job.seconds / 60 % 60, job.seconds % 60);
}

std::vector<RunningJob> own_jobs() {
  std::vector<RunningJob> jobs;
  for (const auto& [mpiexec, addresses] : agent_addresses()) {
    if (auto job = connect(mpiexec, addresses)) jobs.push_back(std::move(*job));
  }
  return jobs;
}

Result<RunningJob> find_job(pid_t process) {
  const std::optional<uid_t> owner = owner_of(process);
  if (!owner) return fail(MPI_ERR_ARG, "there is no process {}. `weft ps` lists your jobs", process);
  std::map<pid_t, Addresses> addresses = agent_addresses();
  for (pid_t ancestor = process; ancestor > 0; ancestor = launch::parent_of(ancestor)) {
    if (auto job = connect(ancestor, addresses[ancestor])) return std::move(*job);
  }
  if (*owner != geteuid()) {
    return fail(MPI_ERR_ACCESS, "process {} belongs to another user (uid {}). Only a job's owner may reach it", process,
                *owner);
  }
  if (auto job = job_with_member(process)) return std::move(*job);
  return fail(MPI_ERR_ARG,
              "process {} is not part of a job that runs in this network namespace. `weft ps` lists your jobs",
              process);
}

}  // namespace weft::tools
