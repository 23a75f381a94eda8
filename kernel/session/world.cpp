#include "kernel/session/world.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>

#include "kernel/checking/collectives.hpp"
#include "kernel/checking/leaks.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/dynamic/parent.hpp"
#include "kernel/hook/life.hpp"
#include "kernel/messaging/idleness.hpp"
#include "kernel/recovery/agreement.hpp"
#include "kernel/session/process_set.hpp"
#include "kernel/session/runtime.hpp"

namespace weft {
namespace {

constinit std::mutex starting;
constinit std::atomic<WorldState> state = WorldState::unborn;
constinit std::atomic<bool> finalizing = false;

// Written before the state becomes running. The communicators are never destroyed, for they are not counted.
constinit int granted_level = MPI_THREAD_MULTIPLE;
constinit pthread_t main_thread{};
constinit Communicator* world = nullptr;
constinit Communicator* self = nullptr;

Communicator* predefine(MPI_Comm handle, const char* name, const ContextBlock& contexts, Members members) {
  const auto group = make<Group>(std::move(members));
  auto* communicator = new Communicator(contexts, *group->own_rank(), group);
  communicator->name().set(name);
  communicators.predefine(to_handle(handle), communicator);
  return communicator;
}

// Libraries hang their own finalizers on MPI_COMM_SELF, and may use all of MPI in them.
Result<> take_leave() {
  WEFT_TRY(self->attributes().clear(*self));
  WEFT_TRY(world->attributes().clear(*world));
  if (settings().check) check_finalize(*world);
  return await_survivors(*world);
}

}  // namespace

WorldState world_state() { return state; }

Result<> start_world(int thread_level) {
  const std::lock_guard lock(starting);
  if (state == WorldState::running) {
    return fail(MPI_ERR_OTHER, "MPI is already initialized; ask MPI_Initialized first, or use a session");
  }
  if (state == WorldState::finalized) {
    return fail(MPI_ERR_OTHER, "MPI cannot be initialized again after MPI_Finalize, but a session can be started");
  }
  WEFT_TRY(hold_runtime());
  world = predefine(MPI_COMM_WORLD, "MPI_COMM_WORLD", ContextBlock::of_world(), whole_job());
  self = predefine(MPI_COMM_SELF, "MPI_COMM_SELF", ContextBlock::of_self(), this_process());
  granted_level = thread_level;
  if (thread_level == MPI_THREAD_MULTIPLE) expect_concurrent_calls();
  main_thread = pthread_self();
  state = WorldState::running;
  end_phase("world");
  WEFT_TRY(meet_parents(*world));
  if (was_spawned()) end_phase("parents");
  return convene_hooks(*world);
}

Result<> finalize_world() {
  if (state == WorldState::unborn) return fail(MPI_ERR_OTHER, "MPI_Init has not been called");
  if (finalizing.exchange(true)) return fail(MPI_ERR_OTHER, "MPI_Finalize has already been called");
  if (const Result<> left = take_leave(); !left) {
    finalizing = false;
    return left;
  }
  conclude_hooks_of_world(*world);
  if (settings().check) list_unreceived_messages();
  leave_parents();
  retire_communicators_of(nullptr);
  self->retire();
  world->retire();
  state = WorldState::finalized;
  release_runtime();
  return {};
}

int world_thread_level() { return state == WorldState::unborn ? MPI_THREAD_MULTIPLE : granted_level; }

bool started_world_on_this_thread() {
  return state != WorldState::unborn && pthread_equal(main_thread, pthread_self()) != 0;
}

}  // namespace weft
