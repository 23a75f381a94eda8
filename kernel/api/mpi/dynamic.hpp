// The entry points for starting processes, and for communicators that join jobs.
#pragma once

#include <string>
#include <string_view>

#include "kernel/communicator/communicator.hpp"
#include "kernel/object/info.hpp"

namespace weft::mpi {

// All arguments before `root` count only there, and so come unchecked.
Result<Ref<Communicator>> comm_spawn(const char* command, char** arguments, int size, MPI_Info info, Rank root,
                                     Communicator& comm, int* error_codes);
Result<Ref<Communicator>> comm_spawn_multiple(int count, char** commands, char*** arguments, const int* sizes,
                                              const MPI_Info* infos, Rank root, Communicator& comm, int* error_codes);
Result<Ref<Communicator>> comm_accept(const char* port, MPI_Info info, Rank root, Communicator& comm);
Result<Ref<Communicator>> comm_connect(const char* port, MPI_Info info, Rank root, Communicator& comm);

Result<Ref<Communicator>> comm_get_parent();
Result<Ref<Communicator>> comm_join(int socket);
Result<> comm_disconnect(Communicator& comm);

Result<std::string> open_port(const Info& hints);
Result<> close_port(std::string_view port);

Result<> publish_name(std::string_view service, const Info& hints, std::string_view port);
Result<> unpublish_name(std::string_view service, const Info& hints, std::string_view port);
Result<std::string> lookup_name(std::string_view service, const Info& hints);

}  // namespace weft::mpi
