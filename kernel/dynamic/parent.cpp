#include "kernel/dynamic/parent.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "kernel/control/job.hpp"
#include "kernel/dynamic/port.hpp"
#include "kernel/schedule/collectives.hpp"
#include "schemas/agent_environment.hpp"

namespace weft {
namespace {

constinit std::mutex mutex;
constinit std::atomic<Communicator*> intercommunicator = nullptr;  // counted as a reference
constinit int chosen_application = -1;

Ref<Communicator> take_parents() {
  const std::lock_guard lock(mutex);
  return {intercommunicator.exchange(nullptr), false};
}

Result<Ref<Communicator>> call_parents(Communicator& world, const char* port) {
  // Until the parents are called, a child that fails to start only fails their spawn.
  WEFT_TRY(barrier(world.team()));
  return connect_groups(world, Rank{0}, world.rank() == Rank{0} ? connect_to_port(port) : OpenedLine(nullptr));
}

}  // namespace

// A program that a child runs inherits the variable, but has no agent.
bool was_spawned() { return std::getenv(parent_variable) != nullptr && joined_job()->agent_socket >= 0; }

Result<> meet_parents(Communicator& world) {
  if (!was_spawned()) return {};
  const char* const summons = std::getenv(parent_variable);
  char* port = nullptr;
  chosen_application = static_cast<int>(std::strtol(summons, &port, 10));
  if (*port++ != '@') return fail(MPI_ERR_SPAWN, "{} was not set by MPI_Comm_spawn. Unset it", parent_variable);
  Result<Ref<Communicator>> met = call_parents(world, port);
  if (!met) {
    const Error error = fail(MPI_ERR_SPAWN, "cannot connect to the job that has spawned this one: {}", last_failure());
    // An abort would end the parents too, who may want to try again.
    if (joined_job()->tolerant) fail_alone(error.code, last_failure());
    return error;
  }
  (*met)->name().set("MPI_COMM_PARENT");
  intercommunicator = met->detach();
  return {};
}

Ref<Communicator> parents() {
  const std::lock_guard lock(mutex);
  return intercommunicator.load();
}

void note_freeing(Communicator& communicator) {
  if (intercommunicator.load(std::memory_order_relaxed) != &communicator) return;
  // However often the program has asked for it, it frees it once.
  while (communicator.holders() > 1) communicators.withdraw(communicator);
  take_parents();
}

void leave_parents() {
  const Ref<Communicator> left = take_parents();
  if (left && left->handle() == Handle::none) static_cast<void>(left->free());
}

int application_number() { return chosen_application >= 0 ? chosen_application : joined_job()->application; }

}  // namespace weft
