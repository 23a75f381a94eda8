#include "kernel/api/mpi/session.hpp"

#include "kernel/communicator/hardware_split.hpp"
#include "kernel/control/job.hpp"
#include "kernel/hook/life.hpp"
#include "kernel/session/process_set.hpp"
#include "kernel/session/runtime.hpp"
#include "kernel/session/thread_level.hpp"
#include "kernel/session/world.hpp"

namespace weft::mpi {

Result<> init(int* /*argc*/, char*** /*argv*/) {
  return around_init("MPI_Init", [] { return start_world(MPI_THREAD_SINGLE); });
}

Result<int> init_thread(int* /*argc*/, char*** /*argv*/, int required) {
  WEFT_TRY(around_init("MPI_Init_thread", [&]() -> Result<> {
    if (!thread_level_name(required).empty()) return start_world(required);
    return fail(MPI_ERR_ARG, "required is {}, which is no MPI_THREAD_ constant", required);
  }));
  return required;
}

Result<> finalize() { return around_finalize("MPI_Finalize", finalize_world); }

// The whole job ends, so a bad communicator is no reason to report anything else.
Result<> abort(MPI_Comm comm, int code) {
  const std::string reason = "called MPI_Abort with error code " + std::to_string(code);
  if (comm == MPI_COMM_SELF && joined_job() != nullptr && joined_job()->tolerant) fail_alone(code, reason);
  abort_job(code, reason);
}

Result<bool> initialized() { return world_state() != WorldState::unborn; }

Result<bool> finalized() { return world_state() == WorldState::finalized; }

Result<int> query_thread() {
  WEFT_TRY(check_runtime_held());
  return world_thread_level();
}

Result<bool> is_thread_main() {
  WEFT_TRY(check_runtime_held());
  return started_world_on_this_thread();
}

Result<Ref<Info>> get_hw_resource_info() {
  WEFT_TRY(check_runtime_held());
  return hardware_resources();
}

Result<Ref<Session>> session_init(const Info& hints, ErrorHandler& handler) {
  WEFT_TRY(handler.check_suits(ObjectKind::session));
  auto session = make<Session>();
  session->set_error_handler(&handler);
  WEFT_TRY(around_init("MPI_Session_init", [&] { return session->start(hints); }));
  return session;
}

Result<> session_finalize(Session& session) {
  return around_finalize("MPI_Session_finalize", [&] {
    session.finalize();
    return Result<>();
  });
}

Result<Ref<Info>> session_get_info(const Session& session) {
  auto info = make<Info>();
  session.describe(*info);
  return info;
}

Result<int> session_get_num_psets(const Session& /*session*/, const Info& /*hints*/) {
  return static_cast<int>(process_sets().size());
}

Result<> session_get_nth_pset(const Session& /*session*/, const Info& /*hints*/, int position, std::string& name) {
  if (position < 0 || position >= std::ssize(process_sets())) {
    return fail(MPI_ERR_ARG, "n is {}, but there are {} process sets", position, process_sets().size());
  }
  name = process_sets()[position].name;
  return {};
}

Result<Ref<Info>> session_get_pset_info(const Session& /*session*/, std::string_view name) {
  auto info = make<Info>();
  info->set("mpi_size", std::to_string(WEFT_TRY(members_of_process_set(name)).size()));
  return info;
}

Result<Ref<Group>> group_from_session_pset(Session& session, std::string_view name) {
  return make_group(WEFT_TRY(members_of_process_set(name)), &session);
}

}  // namespace weft::mpi
