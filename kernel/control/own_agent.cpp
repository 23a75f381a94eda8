#include "kernel/control/own_agent.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "ipc/message.hpp"
#include "kernel/control/job.hpp"
#include "kernel/control/program_output.hpp"
#include "kernel/host/sidecar_process.hpp"
#include "kernel/session/runtime.hpp"
#include "schemas/handover.pb-c.h"

namespace weft {
namespace {

constinit int awaited_agent = -1;
constinit pid_t awaiting_process = 0;

// Later than the program's exit handlers and destructors, which may be what finalizes MPI.
[[gnu::destructor]] void await_release() {
  if (awaited_agent < 0 || getpid() != awaiting_process || joined_job() == nullptr || runtime_held()) return;
  flush_output_for_exit();
  report_exit();
  ipc::receive_packet(awaited_agent, ipc::Wait::yes);
}

Error cannot_start() { return fail(MPI_ERR_OTHER, "cannot start this node's agent: {}", std::strerror(errno)); }

Error agent_has_ended() { return fail(MPI_ERR_OTHER, "this node's agent has ended while it started"); }

}  // namespace

Result<OwnAgent> OwnAgent::start(const weft_launch& launch, const Distribution& hosts, pid_t launcher) {
  const ipc::Descriptor blocks(memfd_create("weft-hosts", MFD_CLOEXEC));
  const auto size = static_cast<ssize_t>(hosts.blocks().size_bytes());
  if (!blocks || write(blocks.get(), hosts.blocks().data(), size) != size) return cannot_start();

  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return cannot_start();
  OwnAgent agent;
  agent.socket_ = ipc::above_standard_streams(ends[0]);
  ipc::Descriptor far_end(ends[1]);

  Weft__Handover__Terms terms = WEFT__HANDOVER__TERMS__INIT;
  terms.rank = launch.rank;
  terms.pid = getpid();
  terms.launcher = launcher;
  terms.universe_size = launch.universe_size;
  if (!ipc::send_packet(agent.socket_.get(), ipc::pack(terms.base), blocks.get())) return cannot_start();
  WEFT_TRY(start_helper({"weft-agent"}, environ, far_end.get(), Tie::loose));
  far_end.reset();

  const auto introduction =
      ipc::unpack(ipc::receive_packet(agent.socket_.get(), ipc::Wait::yes), weft__handover__introduction__unpack);
  if (!introduction) return agent_has_ended();
  if (*introduction->failure != '\0') return fail(MPI_ERR_OTHER, "this node's agent: {}", introduction->failure);
  agent.address = introduction->address;
  agent.card = introduction->card;
  agent.neighbours.assign(introduction->neighbours, introduction->neighbours + introduction->n_neighbours);
  return agent;
}

Result<> OwnAgent::tell_card(const std::string& neighbours_card) const {
  Weft__Handover__Neighbour neighbour = WEFT__HANDOVER__NEIGHBOUR__INIT;
  neighbour.card = ipc::text_field(neighbours_card);
  if (!ipc::send_packet(socket_.get(), ipc::pack(neighbour.base))) return agent_has_ended();
  return {};
}

void OwnAgent::outlast() {
  awaited_agent = socket_.release();
  awaiting_process = getpid();
}

}  // namespace weft
