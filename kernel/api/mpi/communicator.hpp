// The entry points that make, examine and free communicators.
#pragma once

#include <string_view>

#include "kernel/communicator/communicator.hpp"

namespace weft::mpi {

inline Result<int> comm_rank(const Communicator& comm) { return number(comm.rank()); }
inline Result<int> comm_size(const Communicator& comm) { return comm.size(); }
Result<Ref<Group>> comm_group(const Communicator& comm);
Result<bool> comm_test_inter(const Communicator& comm);
Result<int> comm_remote_size(const Communicator& comm);
Result<Ref<Group>> comm_remote_group(const Communicator& comm);
Result<int> comm_compare(const Communicator& first, const Communicator& second);

Result<> comm_set_info(Communicator& comm, const Info& hints);
Result<Ref<Info>> comm_get_info(Communicator& comm);

Result<Ref<Communicator>> comm_dup(Communicator& comm);
Result<Ref<Communicator>> comm_dup_with_info(Communicator& comm, const Info& hints);
Result<Handle> comm_idup(Communicator& comm, Ref<Communicator>& copy);
Result<Handle> comm_idup_with_info(Communicator& comm, const Info& hints, Ref<Communicator>& copy);

Result<Ref<Communicator>> comm_split(Communicator& comm, int colour, int key);
Result<Ref<Communicator>> comm_split_type(Communicator& comm, int type, int key, MPI_Info info);
Result<Ref<Communicator>> comm_create(Communicator& comm, Group& group);
Result<Ref<Communicator>> comm_create_group(Communicator& comm, Group& group, Tag tag);
Result<Ref<Communicator>> comm_create_from_group(Group& group, std::string_view tag, const Info& hints,
                                                 ErrorHandler& handler);

Result<Ref<Communicator>> intercomm_create(Communicator& local, Rank leader, MPI_Comm bridge, int remote_leader,
                                           Tag tag);
Result<Ref<Communicator>> intercomm_create_from_groups(Group& group, int leader, MPI_Group remote_group,
                                                       int remote_leader, std::string_view tag, const Info& hints,
                                                       ErrorHandler& handler);
Result<Ref<Communicator>> intercomm_merge(Communicator& comm, bool high);

Result<> comm_free(Communicator& comm);

}  // namespace weft::mpi
