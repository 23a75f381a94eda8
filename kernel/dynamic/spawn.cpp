#include "kernel/dynamic/spawn.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstddef>
#include <cstdlib>

#include "ipc/long_text.hpp"
#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/control/installation.hpp"
#include "kernel/control/job.hpp"
#include "kernel/control/words.hpp"
#include "kernel/dynamic/broker.hpp"
#include "kernel/dynamic/port.hpp"
#include "kernel/dynamic/spawn_codes.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "schemas/agent_environment.hpp"
#include "schemas/layout.h"

namespace weft {
namespace {

using Words = std::vector<std::string>;

struct Quota {
  int asked;
  int granted;
};

// The hints that are options of mpiexec by another name. Open MPI's "map_by" and "bind_to" hold for the whole job.
constexpr std::array<std::pair<const char*, const char*>, 6> option_hints{{{"host", "-host"},
                                                                           {"hostfile", "-hostfile"},
                                                                           {"wdir", "-wdir"},
                                                                           {"path", "-path"},
                                                                           {"map_by", "-map-by"},
                                                                           {"bind_to", "-bind-to"}}};
constexpr std::array<std::pair<const char*, const char*>, 2> setting_hints{
    {{"mpi_initial_errhandler", "WEFT_INITIAL_ERRHANDLER"}, {"mpi_memory_alloc_kinds", "WEFT_MEMORY_ALLOC_KINDS"}}};

constinit std::atomic<std::size_t> spare_slots_taken = 0;

std::optional<std::int64_t> number_in(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// The largest count that the hint "soft" allows: a list of a, a:b and a:b:step. Any number of processes can be started.
Result<int> grant(const Brood& brood) {
  const std::optional<std::string> soft = brood.hints->get("soft");
  if (!soft) return brood.size;
  std::int64_t best = -1;
  for (const std::string_view range : split(*soft, ',')) {
    const std::vector<std::string_view> parts = split(range, ':');
    const auto part = [&](std::size_t index, std::string_view fallback) {
      return number_in(index < parts.size() ? parts[index] : fallback);
    };
    const auto first = part(0, "");
    const auto last = part(1, parts[0]);
    const auto step = part(2, "1");
    if (parts.size() > 3 || !first || !last || !step || *step == 0) {
      return fail(MPI_ERR_INFO_VALUE, "soft is \"{}\", but must be a list of a, a:b and a:b:step", *soft);
    }
    if ((*last - *first) * *step < 0) continue;
    const std::int64_t lowest = std::min(*first, *first + (*last - *first) / *step * *step);
    const std::int64_t room = std::min<std::int64_t>(std::max(*first, *last), brood.size) - lowest;
    if (room >= 0) best = std::max(best, lowest + room - room % std::abs(*step));
  }
  if (best < 0) return fail(MPI_ERR_SPAWN, "soft is \"{}\", which allows no count up to {}", *soft, brood.size);
  return static_cast<int>(best);
}

// The next `count` of the slots that mpiexec has left free, so that one spawn after another fills them all.
std::string take_spare_hosts(int count) {
  const char* const spare = std::getenv(spare_hosts_variable);
  std::vector<std::string_view> slots;
  for (const std::string_view host : split(spare != nullptr ? spare : "", ',')) {
    const std::size_t colon = host.rfind(':');
    if (colon != std::string_view::npos) {
      slots.insert(slots.end(), std::max<std::int64_t>(number_in(host.substr(colon + 1)).value_or(1), 0),
                   host.substr(0, colon));
    }
  }
  if (slots.empty()) return {};
  std::string hosts;
  const std::size_t first = spare_slots_taken.fetch_add(count);
  for (std::size_t slot = first; slot < first + count;) {
    const std::string_view host = slots[slot % slots.size()];
    int run = 0;
    for (; slot < first + count && slots[slot % slots.size()] == host; ++slot) ++run;
    hosts += fmt::format("{}{}:{}", hosts.empty() ? "" : ",", host, run);
  }
  return hosts;
}

// Empty if there is no agent.
std::string agent_address() {
  sockaddr_un address{};
  socklen_t length = sizeof address;
  if (getpeername(joined_job()->agent_socket, reinterpret_cast<sockaddr*>(&address), &length) != 0) return {};
  return {address.sun_path + 1, length - offsetof(sockaddr_un, sun_path) - 1};
}

// One program's part of mpiexec's command line, but for what depends on the port.
struct Application {
  Words options;
  int size = 0;
  std::int64_t number = -1;
  const Words* command = nullptr;
  bool travels = true;  // it may run on other hosts
};

Result<Application> describe(const Brood& brood, int size) {
  Application application{{"-n", std::to_string(size)}, size, -1, &brood.command};
  Words& options = application.options;
  const Info& hints = *brood.hints;
  for (const auto& [key, option] : option_hints) {
    if (const auto value = hints.get(key)) options.insert(options.end(), {option, *value});
  }
  if (!hints.get("host") && !hints.get("hostfile")) {
    const std::string spare = take_spare_hosts(size);
    application.travels = !spare.empty();
    // Given no hosts, mpiexec would take those of a batch job.
    options.insert(options.end(), {"-host", application.travels ? spare : fmt::format("localhost:{}", size)});
  }
  for (const auto& [key, variable] : setting_hints) {
    if (const auto value = hints.get(key)) options.insert(options.end(), {"-env", variable, *value});
  }
  const std::string variables = hints.get("env").value_or("");
  for (const std::string_view variable : split(variables, '\n')) {
    if (variable.find('=') != std::string_view::npos) options.insert(options.end(), {"-env", std::string(variable)});
  }
  if (const auto text = hints.get("appnum")) {
    application.number = number_in(*text).value_or(-1);
    if (application.number < 0) return fail(MPI_ERR_INFO_VALUE, "appnum is \"{}\", but must be a count", *text);
  }
  return application;
}

// The parents are running too, so the children are bound only on request.
Words command_line(const std::vector<Application>& applications, bool placed, std::string_view port) {
  // Their universe has room for both jobs.
  std::int64_t both = joined_job()->size;
  for (const Application& application : applications) both += application.size;
  Words words{agent_address(), installed_program(WEFT_LIBRARY_TO_PROGRAMS, "mpiexec"), "-usize",
              std::to_string(std::max<std::int64_t>(both, joined_job()->universe_size))};
  if (joined_job()->tolerant) words.insert(words.end(), {"--with-ft", "ulfm", "--kin", agent_address()});
  if (!placed) words.insert(words.end(), {"-bind-to", "none"});
  for (const Application& application : applications) {
    if (&application != applications.data()) words.emplace_back(":");
    words.insert(words.end(), application.options.begin(), application.options.end());
    words.insert(words.end(), {"-env", fmt::format("{}={}@{}", parent_variable, application.number, port), "--words",
                               std::to_string(application.command->size())});
    words.insert(words.end(), application.command->begin(), application.command->end());
  }
  return words;
}

OpenedLine start_children(const std::vector<Brood>& broods, std::span<const Quota> quotas) {
  std::vector<Application> applications;
  bool travels = false;
  bool placed = false;
  for (std::size_t index = 0; index < broods.size(); ++index) {
    if (quotas[index].granted == 0) continue;
    Application& application = applications.emplace_back(WEFT_TRY(describe(broods[index], quotas[index].granted)));
    if (application.number < 0) application.number = static_cast<std::int64_t>(index);
    const auto has = [&](const char* option) { return std::ranges::count(application.options, option) > 0; };
    travels |= application.travels;
    placed |= has("-map-by") || has("-bind-to");
  }
  if (applications.empty()) return fail(MPI_ERR_SPAWN, "maxprocs and the hint \"soft\" allow no process at all");
  const auto port = WEFT_TRY(MeetingPort::open(travels ? usual_reach() : MeetingPort::Reach::host));
  const ipc::Descriptor broker =
      WEFT_TRY(send_broker("spawn", command_line(applications, placed, port->name()), MPI_ERR_SPAWN));
  std::unique_ptr<LeaderLine> line = WEFT_TRY(port->accept(broker.get()));
  if (!line) return await_broker(broker.get(), MPI_ERR_SPAWN).error();
  ipc::send_text(broker.get(), "");
  return line;
}

Result<std::string> grant_all(Result<std::vector<Brood>>& broods) {
  if (!broods) return broods.error();
  std::string quotas;
  for (const Brood& brood : *broods) quotas += bytes_of(Quota{brood.size, WEFT_TRY(grant(brood))});
  return quotas;
}

thread_local std::span<int> latest_codes;

}  // namespace

std::span<int> take_spawn_codes() { return std::exchange(latest_codes, {}); }

Result<Ref<Communicator>> spawn(Communicator& local, Rank root, Result<std::vector<Brood>> broods, int* error_codes) {
  const bool is_root = local.rank() == root;
  const std::string shared = WEFT_TRY(share(local, root, is_root ? grant_all(broods) : std::string()));
  std::vector<Quota> quotas;
  for (std::string_view bytes = shared; !bytes.empty();) quotas.push_back(take<Quota>(bytes));

  Result<Ref<Communicator>> children =
      connect_groups(local, root, is_root ? start_children(*broods, quotas) : OpenedLine(nullptr));
  int* const first_code = error_codes;
  for (const Quota& quota : quotas) {
    if (error_codes == nullptr) break;
    const int started = children ? quota.granted : 0;
    error_codes = std::fill_n(std::fill_n(error_codes, started, MPI_SUCCESS), quota.asked - started, MPI_ERR_SPAWN);
  }
  latest_codes = {first_code, error_codes};
  const int code = children.error().code;
  if (!children && code != MPI_ERR_INFO_VALUE && !is_mishap(code)) return Error{MPI_ERR_SPAWN};
  return children;
}

}  // namespace weft
