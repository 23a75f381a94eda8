#include "tools/mpiexec/members/listener.hpp"

#include "ipc/socket.hpp"
#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/tree/key.hpp"

namespace weft::launch {

std::string draw_agent_address(pid_t job) {
  return fmt::format("{}{}-{:016x}", agent_address_prefix, job, number_from(random_key()));
}

ipc::Descriptor open_listener(const std::string& address) {
  ipc::Descriptor listener = ipc::listen_at(address);
  require(bool(listener), "open the agent's socket");
  return listener;
}

}  // namespace weft::launch
