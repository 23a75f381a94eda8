// The start and the end of OpenSHMEM. It runs in a session of its own, so MPI may begin and end before, after or never.
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "kernel/api/shmem/environment.hpp"
#include "kernel/api/shmem/globals.hpp"
#include "kernel/api/shmem/heap.hpp"
#include "kernel/api/shmem/image.hpp"
#include "kernel/api/shmem/space.hpp"
#include "kernel/api/shmem/teams.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/hook/life.hpp"
#include "kernel/messaging/idleness.hpp"
#include "kernel/session/thread_level.hpp"

namespace weft::shmem {
namespace {

constinit Session* session = nullptr;  // counted
constinit int starts = 0;              // that no shmem_finalize has matched
constinit int granted_level = SHMEM_THREAD_SINGLE;
constinit pid_t process = 0;

void stop(Call call) {
  barrier(call, *space.world);
  must(call, end_space());
  end_heap();
  end_teams();
  const Ref<Session> ending(std::exchange(session, nullptr), false);
  must(call, around_finalize(call, [&] {
         ending->finalize();
         return Result<>();
       }));
  starts = 0;
}

// Programs that begin with start_pes never finalize, nor do many others. A PE that fails must not wait for the rest.
void stop_at_exit(int status, void* /*argument*/) {
  if (status == 0 && starts > 0 && getpid() == process) stop("shmem_finalize");
}

void expose_globals(Call call) {
  const std::vector<Variables> all = executable_variables();
  // The programs of `oshrun a : b` may differ even in this.
  const std::size_t common = ~greatest(call, ~all.size());
  for (const Variables& variables : std::span(all).first(common)) {
    must(call, expose_region(variables.start, variables.size));
  }
}

// Nearly every program has many barriers, so the node's collective plugin takes over now and not among them.
void warm_up(Call call) {
  constexpr std::int64_t longest = 64;
  if (joined_job()->spans_nodes() || space.pes == 1 || settings().collective_warm_up > longest) return;
  for (std::int64_t turn = 0; turn < settings().collective_warm_up; ++turn) synchronize(call, *space.world);
}

void start(Call call) {
  const std::size_t heap_size = must(call, first_heap_size());
  // A transport may start threads, which do not matter.
  const bool still = static_cast<bool>(check_globals_are_still());
  std::string obstacle = still ? "" : last_failure();
  Ref<Session> started = make<Session>();
  Info hints;
  hints.set("thread_level", thread_levels[granted_level].name);
  must(call, around_init(call, [&] { return started->start(hints); }));
  session = started.detach();
  if (joined_job()->local_size > 1) {
    if (still && !share_globals()) obstacle = last_failure();
    if (!obstacle.empty() && debugging()) warn("global variables stay in private memory: " + obstacle);
  }
  begin_space(*must(call, begin_teams(*session)));
  must(call, convene_hooks(*space.world));
  if (space.pe == 0) print_introduction(heap_size);
  begin_heap(call, heap_size);
  expose_globals(call);
  warm_up(call);
  if (std::exchange(process, getpid()) == 0) on_exit(stop_at_exit, nullptr);
}

}  // namespace

void init(Call call, int thread_level) {
  if (starts++ > 0) {
    granted_level = std::max(granted_level, thread_level);
    if (thread_level == SHMEM_THREAD_MULTIPLE) expect_concurrent_calls();
    return;
  }
  granted_level = thread_level;
  start(call);
}

int init_thread(Call call, int requested, int* provided) {
  if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
    refuse(call, "requested is {}, which is no SHMEM_THREAD_ constant", requested);
  }
  init(call, requested);
  query_thread(call, provided);
  return 0;
}

void start_once(Call call) {
  if (starts == 0) init(call, SHMEM_THREAD_SINGLE);
}

void query_thread(Call call, int* provided) {
  check_running(call);
  given(call, provided, "provided") = granted_level;
}

void finalize(Call call) {
  if (starts == 0) return;
  if (--starts == 0) return stop(call);
  barrier(call, *space.world);
}

void global_exit(int status) {
  abort_job(status, status == 0 ? "" : fmt::format("called shmem_global_exit with status {}", status));
}

int my_pe(Call call) {
  check_running(call);
  return space.pe;
}

int pe_count(Call call) {
  check_running(call);
  return static_cast<int>(space.pes);
}

int pe_accessible(Call call, int pe) { return pe >= 0 && pe < pe_count(call); }

int address_accessible(Call call, const void* address, int pe) {
  return pe_accessible(call, pe) && (find_place(address, 1).region != nullptr || is_constant(address, 1));
}

void get_version(Call call, int* major, int* minor) {
  given(call, major, "major") = SHMEM_MAJOR_VERSION;
  given(call, minor, "minor") = SHMEM_MINOR_VERSION;
}

void get_name(Call call, char* name) {
  std::memcpy(&given(call, name, "name"), SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

}  // namespace weft::shmem
