#include "kernel/api/mpi/communicator.hpp"

#include <algorithm>

#include "kernel/api/mpi/check.hpp"
#include "kernel/communicator/derive.hpp"
#include "kernel/communicator/duplicate.hpp"
#include "kernel/communicator/found.hpp"
#include "kernel/communicator/hardware_split.hpp"
#include "kernel/dynamic/parent.hpp"
#include "kernel/group/algebra.hpp"
#include "kernel/hook/life.hpp"
#include "kernel/session/world.hpp"

namespace weft::mpi {
namespace {

constexpr std::string_view resource_key = "mpi_hw_resource_type";

// Gives a new communicator, unless it is null, its error handler and hints.
Ref<Communicator> fit_out(Ref<Communicator> comm, Ref<ErrorHandler> handler, const Info& hints = no_hints()) {
  if (!comm) return comm;
  comm->set_error_handler(std::move(handler));
  comm->hints().update(hints);
  return comm;
}

// A group outlives the session that it came from, but then serves for no communication.
Result<Ref<Communicator>> found_in_own_session(Group& group, std::string_view tag, const ErrorHandler& handler) {
  WEFT_TRY(handler.check_suits(ObjectKind::communicator));
  const Session* session = group.session();
  if (session != nullptr ? session->handle() == Handle::none : world_state() != WorldState::running) {
    return fail(MPI_ERR_GROUP, "the group comes from {} that has been finalized",
                session != nullptr ? "a session" : "an MPI_COMM_WORLD");
  }
  if (!group.own_rank()) return fail(MPI_ERR_GROUP, "this process is not a member of the group");
  return found(group, group.session(), {Occasion::Kind::group, tag});
}

Result<Contact> contact_in(const Group& group, int rank, Occasion occasion) {
  WEFT_TRY(group.check(Rank{rank}));
  return Contact{group.member(Rank{rank}), std::move(occasion)};
}

}  // namespace

Result<Ref<Group>> comm_group(const Communicator& comm) { return Ref<Group>(&comm.group()); }

Result<bool> comm_test_inter(const Communicator& comm) { return comm.inter(); }

Result<int> comm_remote_size(const Communicator& comm) { return WEFT_TRY(comm_remote_group(comm))->size(); }

Result<Ref<Group>> comm_remote_group(const Communicator& comm) {
  WEFT_TRY(comm.check_inter());
  return Ref<Group>(comm.remote_group());
}

Result<int> comm_compare(const Communicator& first, const Communicator& second) {
  static_assert(MPI_IDENT < MPI_SIMILAR && MPI_SIMILAR < MPI_UNEQUAL);
  if (&first == &second) return int{MPI_IDENT};
  if (first.inter() != second.inter()) return int{MPI_UNEQUAL};
  int likeness = compare(first.group(), second.group());
  if (first.inter()) likeness = std::max(likeness, compare(first.peers(), second.peers()));
  return likeness == MPI_IDENT ? MPI_CONGRUENT : likeness;
}

Result<> comm_set_info(Communicator& comm, const Info& hints) {
  comm.hints().update(hints);
  return {};
}

Result<Ref<Info>> comm_get_info(Communicator& comm) {
  auto info = make<Info>();
  comm.hints().describe(*info);
  describe_memory_kinds(comm.session(), *info);
  return info;
}

Result<Ref<Communicator>> comm_dup(Communicator& comm) { return duplicate(comm); }

Result<Ref<Communicator>> comm_dup_with_info(Communicator& comm, const Info& hints) {
  Ref<Communicator> copy = WEFT_TRY(duplicate(comm));
  copy->hints().update(hints);
  return copy;
}

Result<Handle> comm_idup(Communicator& comm, Ref<Communicator>& copy) {
  return comm_idup_with_info(comm, no_hints(), copy);
}

Result<Handle> comm_idup_with_info(Communicator& comm, const Info& hints, Ref<Communicator>& copy) {
  PendingDuplicate pending = WEFT_TRY(start_duplicate(comm));
  copy = std::move(pending.communicator);
  copy->hints().update(hints);
  return pending.request;
}

Result<Ref<Communicator>> comm_split(Communicator& comm, int colour, int key) {
  if (colour < 0 && colour != MPI_UNDEFINED) {
    return fail(MPI_ERR_ARG, "color is {}, but must be MPI_UNDEFINED or not negative", colour);
  }
  return split(comm, Choice{colour, key});
}

Result<Ref<Communicator>> comm_split_type(Communicator& comm, int type, int key, MPI_Info info) {
  const Info& hints = *WEFT_TRY(check::hints(info, "info"));
  std::string resource;
  switch (type) {
    case MPI_UNDEFINED: break;
    case MPI_COMM_TYPE_SHARED: resource = shared_memory_resource; break;
    case MPI_COMM_TYPE_RESOURCE_GUIDED: resource = hints.get("mpi_pset_name").value_or(""); [[fallthrough]];
    case MPI_COMM_TYPE_HW_GUIDED: resource = hints.get(resource_key).value_or(resource); break;
    case MPI_COMM_TYPE_HW_UNGUIDED: {
      const HardwareSplit outcome = WEFT_TRY(split_by_next_resource(comm, key));
      Info* answer = infos.find(reinterpret_cast<std::uintptr_t>(info));
      if (outcome.communicator && answer != nullptr && !answer->predefined())
        answer->set(resource_key, outcome.resource);
      return fit_out(outcome.communicator, comm.error_handler(), hints);
    }
    default: return fail(MPI_ERR_ARG, "split_type is {}, which is no MPI_COMM_TYPE_ constant", type);
  }
  return fit_out(WEFT_TRY(split_by_resource(comm, resource, key)), comm.error_handler(), hints);
}

Result<Ref<Communicator>> comm_create(Communicator& comm, Group& group) { return create(comm, group); }

Result<Ref<Communicator>> comm_create_group(Communicator& comm, Group& group, Tag tag) {
  WEFT_TRY(comm.check_intra());
  WEFT_TRY(check_subgroup(comm.group(), group));
  return fit_out(WEFT_TRY(found(group, comm.session(), {Occasion::Kind::group, comm, tag})), comm.error_handler());
}

Result<Ref<Communicator>> comm_create_from_group(Group& group, std::string_view tag, const Info& hints,
                                                 ErrorHandler& handler) {
  if (group.size() == 0) return Ref<Communicator>{};
  const Ref<Communicator> founded = WEFT_TRY(found_in_own_session(group, tag, handler));
  WEFT_TRY(convene_hooks(*founded));
  return fit_out(founded, &handler, hints);
}

Result<Ref<Communicator>> intercomm_create(Communicator& local, Rank leader, MPI_Comm bridge, int remote_leader,
                                           Tag tag) {
  WEFT_TRY(local.check_intra());
  const auto find_contact = [&]() -> Result<Contact> {
    const Communicator& peer = *WEFT_TRY(check::object(communicators, bridge, "peer_comm"));
    return contact_in(peer.peers(), remote_leader, {Occasion::Kind::two_groups, peer, tag});
  };
  return fit_out(WEFT_TRY(connect_groups(local, leader, find_contact)), local.error_handler());
}

Result<Ref<Communicator>> intercomm_create_from_groups(Group& group, int leader, MPI_Group remote_group,
                                                       int remote_leader, std::string_view tag, const Info& hints,
                                                       ErrorHandler& handler) {
  if (group.size() == 0 || remote_group == MPI_GROUP_EMPTY) return Ref<Communicator>{};
  WEFT_TRY(group.check(Rank{leader}));
  const auto find_contact = [&]() -> Result<Contact> {
    const Group& remote = *WEFT_TRY(check::object(groups, remote_group, "remote_group"));
    Contact contact = WEFT_TRY(contact_in(remote, remote_leader, {Occasion::Kind::two_groups, tag}));
    contact.group = &remote;
    return contact;
  };
  const Ref<Communicator> local = WEFT_TRY(found_in_own_session(group, tag, handler));
  Result<Ref<Communicator>> connected = connect_groups(*local, Rank{leader}, find_contact);
  local->close();
  return fit_out(WEFT_TRY(std::move(connected)), &handler, hints);
}

Result<Ref<Communicator>> intercomm_merge(Communicator& comm, bool high) {
  WEFT_TRY(comm.check_inter());
  return merge(comm, high);
}

Result<> comm_free(Communicator& comm) {
  WEFT_TRY(comm.free());
  note_freeing(comm);
  return {};
}

}  // namespace weft::mpi
