#include "kernel/control/job.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "kernel/control/direct_launch.hpp"
#include "kernel/control/launcher.hpp"
#include "kernel/control/program_output.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/diagnosis/account.hpp"
#include "kernel/hook/hooks.hpp"

namespace weft {
namespace {

constinit std::mutex joining;
constinit Job job{};
constinit bool launched_directly = false;
constinit std::atomic<const Job*> joined = nullptr;

int usable_cpus() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
}

// What is allocated here serves for as long as the process lives.
Result<> locate_ranks(Job& job) {
  if (job.node_header == 0) {
    job.distribution = Distribution({new weft_node_block{0, job.size, 0, 1, job.size, 1}, 1});
  } else {
    const void* const blocks = mmap(nullptr, job.node_header, PROT_READ, MAP_SHARED, job.node_segment, 0);
    if (blocks == MAP_FAILED) return fail(MPI_ERR_NO_MEM, "cannot map the job's placement: {}", std::strerror(errno));
    job.distribution =
        Distribution({static_cast<const weft_node_block*>(blocks), job.node_header / sizeof(weft_node_block)});
  }
  const std::vector<int> ranks = job.distribution.ranks_on(job.node_of(job.self.rank));
  auto* const local_ranks = new Rank[ranks.size()];
  std::ranges::transform(ranks, local_ranks, [](int rank) { return Rank{rank}; });
  job.local_ranks = {local_ranks, ranks.size()};
  job.local_size = static_cast<int>(ranks.size());
  return {};
}

Result<Job> job_of_one() {
  JobId id{};
  if (getentropy(&id, sizeof id) != 0) return fail(MPI_ERR_OTHER, "cannot draw a job id: {}", std::strerror(errno));
  ipc::Descriptor segment = ipc::above_standard_streams(memfd_create("weft-node", MFD_CLOEXEC));
  if (!segment) return fail(MPI_ERR_OTHER, "cannot create shared memory: {}", std::strerror(errno));
  return Job{.self = {id, Rank{0}},
             .size = 1,
             .universe_size = usable_cpus(),
             .node_segment = segment.release(),
             .agent_socket = -1};
}

// The agent learns of a rank's end when its connection closes, so a forked child must not hold it open.
void leave_agent_to_parent() {
  if (job.agent_socket >= 0) close(std::exchange(job.agent_socket, -1));
}

Result<Job> join_through(const Launcher& launcher) {
  Weft__Agent__Join join = WEFT__AGENT__JOIN__INIT;
  std::string transport(settings().transport);
  std::string hooks = collective_hooks();
  join.rank = number(launcher.rank);
  join.split_host = static_cast<std::int32_t>(settings().split_host);
  join.transport = transport.data();
  join.hooks = hooks.data();
  AgentAnswer answer = WEFT_TRY(ask_agent(launcher, join.base));
  if (answer.reply->kind_case == WEFT__AGENT__REPLY__KIND_ALONE) return job_of_one();
  if (answer.reply->kind_case != WEFT__AGENT__REPLY__KIND_WELCOME) {
    return fail(MPI_ERR_OTHER, "mpiexec gave an unknown answer. Is it from another version of Weft?");
  }
  if (!answer.attachment) return fail(MPI_ERR_OTHER, "cannot receive the node's shared memory: too many open files");

  buffer_output_by_line();
  const Weft__Agent__Welcome& welcome = *answer.reply->welcome;
  JobSecret secret{};
  std::copy_n(welcome.secret.data, std::min(welcome.secret.len, secret.size()), secret.begin());
  return Job{.self = {JobId{welcome.job}, launcher.rank},
             .size = welcome.size,
             .application = welcome.application,
             .universe_size = welcome.universe_size,
             .crowded = welcome.crowded != 0,
             .agent = answer.connection.peer,
             .node_segment = answer.attachment.release(),
             .node_header = welcome.node_blocks * Bytes{sizeof(weft_node_block)},
             .agent_socket = answer.connection.socket.release(),
             .secret = secret,
             .several_hosts = welcome.several_hosts != 0,
             .tolerant = welcome.tolerant != 0};
}

bool tell_agent_of_abort(int status, std::string_view reason) {
  Weft__Agent__Abort abort = WEFT__AGENT__ABORT__INIT;
  abort.status = status;
  abort.reason = ipc::bytes_field(reason.substr(0, ipc::largest_packet / 2));
  AccountPart place = settings().check ? account_for_call() : AccountPart();
  if (place.size() < ipc::largest_packet / 3) abort.account = {place.size(), place.data()};
  return tell_agent(abort.base);
}

// Only the low byte of a status survives exit, and a failure must not turn into success.
int exit_status_for(int status) { return status != 0 && (status & 0xff) == 0 ? 1 : status & 0xff; }

void print_abort(std::string_view reason) {
  utsname host{};
  uname(&host);
  const std::string who = joined_job() ? fmt::format("rank {} ", number(job.self.rank)) : "";
  const std::string line = fmt::format("weft: {}({}, pid {}): {}\n", who, host.nodename, getpid(), reason);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

Result<const Job*> join_job() {
  const std::lock_guard lock(joining);
  if (joined_job()) return &job;
  WEFT_TRY(load_settings());
  const Launcher launcher = WEFT_TRY(find_launcher());
  job = WEFT_TRY(launcher.address.empty() ? job_of_one() : join_through(launcher));
  if (launcher.direct) {
    launched_directly = true;
    job.application = launcher.direct->application;
    job.universe_size = launcher.direct->universe_size;
    job.agent = launcher.direct->process;
  }
  WEFT_TRY(locate_ranks(job));
  pthread_atfork(nullptr, nullptr, leave_agent_to_parent);
  joined.store(&job, std::memory_order_release);
  return &job;
}

const Job* joined_job() { return joined.load(std::memory_order_acquire); }

bool tell_agent(const ProtobufCMessage& request) {
  return joined_job() && job.agent_socket >= 0 && ipc::send_packet(job.agent_socket, request_packet(request));
}

void report_in_use(bool in_use) {
  Weft__Agent__Use use = WEFT__AGENT__USE__INIT;
  use.in_use = in_use;
  tell_agent(use.base);
  if (!in_use) close_bootstrap();
}

void report_exit() {
  Weft__Agent__Use use = WEFT__AGENT__USE__INIT;
  use.exiting = true;
  tell_agent(use.base);
}

void abort_job(int status, std::string_view reason) {
  const int exit_status = exit_status_for(status);
  // The agent is told first, so that the job ends even if the flush blocks. Another launcher may kill it before it has
  // printed the reason, so there it gets none.
  const bool told = tell_agent_of_abort(exit_status, launched_directly ? "" : reason);
  flush_output_for_exit();
  if (!told || launched_directly) print_abort(reason);
  abort_through_launcher(exit_status);
  _exit(exit_status);
}

void fail_alone(int status, std::string_view reason) {
  flush_output_for_exit();
  print_abort(reason);
  _exit(exit_status_for(status));
}

}  // namespace weft
