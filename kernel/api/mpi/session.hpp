// The entry points that start and end MPI, by the world model and by sessions.
#pragma once

#include <string>
#include <string_view>

#include "kernel/group/group.hpp"
#include "kernel/session/session.hpp"

namespace weft::mpi {

Result<> init(int* argc, char*** argv);
Result<int> init_thread(int* argc, char*** argv, int required);
Result<> finalize();
Result<> abort(MPI_Comm comm, int code);

Result<bool> initialized();
Result<bool> finalized();
Result<int> query_thread();
Result<bool> is_thread_main();
Result<Ref<Info>> get_hw_resource_info();

Result<Ref<Session>> session_init(const Info& hints, ErrorHandler& handler);
Result<> session_finalize(Session& session);
Result<Ref<Info>> session_get_info(const Session& session);

Result<int> session_get_num_psets(const Session& session, const Info& hints);
Result<> session_get_nth_pset(const Session& session, const Info& hints, int position, std::string& name);
Result<Ref<Info>> session_get_pset_info(const Session& session, std::string_view name);
Result<Ref<Group>> group_from_session_pset(Session& session, std::string_view name);

}  // namespace weft::mpi
