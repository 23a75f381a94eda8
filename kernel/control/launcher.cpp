#include "kernel/control/launcher.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "kernel/control/direct_launch.hpp"
#include "schemas/agent_environment.hpp"

namespace weft {
namespace {

// A batch script has SLURM_NTASKS too, but only a step that srun started has the step's count.
constexpr std::array size_variables{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};

Error unknown_launcher(const char* variable, std::string_view reasons) {
  return fail(MPI_ERR_OTHER,
              "this program was started by a launcher that Weft cannot talk to ({}={}{}), so each copy would run as "
              "rank 0 of a job of its own. Start it with Weft's mpiexec, or with a launcher that serves PMI or PMIx, "
              "such as srun --mpi=pmi2. `weft info` lists the bootstrap plugins",
              variable, std::getenv(variable), reasons);
}

Result<Launcher> parse_agent_variable(const char* text) {
  char* end = nullptr;
  const long rank = std::strtol(text, &end, 10);
  if (end == text || *end != '@' || end[1] == '\0' || !std::in_range<std::int32_t>(rank)) {
    return fail(MPI_ERR_OTHER, "{}={} was not set by mpiexec. Unset it", agent_variable, text);
  }
  return Launcher{end + 1, static_cast<Rank>(rank)};
}

Result<Launcher> identify_launcher() {
  const auto* foreign = std::ranges::find_if(foreign_launcher_variables, std::getenv);
  const bool has_foreign = foreign != foreign_launcher_variables.end();
  if (const char* agent = std::getenv(agent_variable); agent && !has_foreign) return parse_agent_variable(agent);

  std::string reasons;
  if (std::optional<Launcher> direct = WEFT_TRY(launch_directly(reasons))) return std::move(*direct);

  bool size_known = false;
  for (const char* variable : size_variables) {
    const char* size = std::getenv(variable);
    if (size && std::strtol(size, nullptr, 10) > 1) return unknown_launcher(variable, reasons);
    size_known |= size != nullptr;
  }
  if (size_known) return Launcher{};
  if (has_foreign) return unknown_launcher(*foreign, reasons);
  if (!reasons.empty())
    return fail(MPI_ERR_OTHER, "this program was started by a launcher that Weft cannot talk to{}", reasons);
  return Launcher{};
}

}  // namespace

Result<Launcher> find_launcher() {
  // A launcher can be asked only once, so its refusal is kept too.
  static constinit std::once_flag asked;
  static constinit const Launcher* found = nullptr;
  static constinit const std::string* refusal = nullptr;
  std::call_once(asked, [] {
    Result<Launcher> launcher = identify_launcher();
    if (launcher) {
      found = new Launcher(launcher.take());
    } else {
      refusal = new std::string(last_failure());
    }
  });
  if (found == nullptr) return fail(MPI_ERR_OTHER, "{}", *refusal);
  return *found;
}

std::optional<int> announced_size() {
  for (const char* variable : size_variables) {
    const char* text = std::getenv(variable);
    const long size = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
    if (size > 0 && std::in_range<int>(size)) return static_cast<int>(size);
  }
  if (std::ranges::any_of(foreign_launcher_variables, std::getenv)) return std::nullopt;
  return 1;
}

Result<AgentAnswer> ask_agent(const Launcher& launcher, const ProtobufCMessage& request) {
  ipc::Connection connection = ipc::connect_to(launcher.address);
  if (!connection.socket || !ipc::send_packet(connection.socket.get(), request_packet(request))) {
    if (launcher.direct) {
      return fail(
          MPI_ERR_OTHER,
          "cannot reach the agent that this node's first rank has started: {}. A node's ranks must share a user "
          "and a network namespace",
          std::strerror(errno));
    }
    return fail(
        MPI_ERR_OTHER,
        "cannot reach the mpiexec that started this program: {}. It must still run, as the same user and in the "
        "same network namespace",
        std::strerror(errno));
  }
  ipc::Packet packet = ipc::receive_packet(connection.socket.get(), ipc::Wait::yes);
  auto reply = ipc::unpack(packet, weft__agent__reply__unpack);
  if (!reply && launcher.direct)
    return fail(MPI_ERR_OTHER, "this node's agent has ended the job before this rank joined");
  if (!reply)
    return fail(MPI_ERR_OTHER, "mpiexec gave no answer. Has it ended, or is it from another version of Weft?");
  if (reply->kind_case == WEFT__AGENT__REPLY__KIND_REFUSAL) return fail(MPI_ERR_OTHER, "{}", reply->refusal->reason);
  return AgentAnswer{std::move(connection), std::move(reply), std::move(packet.attachment)};
}

}  // namespace weft
