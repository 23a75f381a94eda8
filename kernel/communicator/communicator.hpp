// Communicator is a group of processes, or two groups, with a context of their own to communicate in.
#pragma once

#include "kernel/communicator/context_block.hpp"
#include "kernel/communicator/hints.hpp"
#include "kernel/communicator/virtual_topology.hpp"
#include "kernel/group/group.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/object/attributes.hpp"
#include "kernel/object/name.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

class Communicator : public Endpoint {
 public:
  // An intracommunicator.
  Communicator(const ContextBlock& contexts, Rank rank, Ref<Group> group);
  // An intercommunicator between two groups that make up `whole`.
  Communicator(Ref<Communicator> whole, Rank rank, Ref<Group> group, Ref<Group> remote_group);

  // The local group and its size.
  Group& group() const { return *group_; }
  int size() const { return group_->size(); }
  bool inter() const { return whole_ != nullptr; }
  // These fail if the communicator is of the other kind.
  Result<> check_intra() const;
  Result<> check_inter() const;
  // The same as peers(). Null unless inter().
  Group* remote_group() const { return remote_group_.get(); }
  // Null in the world model.
  Session* session() const { return group_->session(); }

  Team& team() { return team_; }
  // The intracommunicator on which all members agree about new communicators: this one, or for an intercommunicator
  // a hidden one over both groups, one after the other.
  Communicator& whole() { return inter() ? *whole_ : *this; }
  // Whether the local group is the first in whole().
  bool comes_first() const { return !inter() || whole_->rank() == rank(); }

  // Whether some may go on after others have failed. All give the same answer, though their jobs may differ in that.
  bool may_lose_members();

  Mint& mint() { return mint_for(!whole().group().guests().empty()); }
  ContextBlock& contexts() { return whole().contexts_; }
  // For a communicator that was made before its contexts were known, and has not been used.
  void bind(const ContextBlock& contexts);

  // Null if there is none.
  const VirtualTopology* topology() const { return topology_.get(); }
  void set_topology(Ref<const VirtualTopology> topology) { topology_ = std::move(topology); }

  Name& name() { return name_; }
  Attributes& attributes() { return attributes_; }
  Hints& hints() { return hints_; }

  // Call before the handle is withdrawn. Deletes the attributes, and closes unless one of their callbacks fails.
  Result<> free();
  // Closes and makes the handle stale, for a communicator that the program does not free itself. Runs no callback.
  void retire();

 private:
  void close_endpoints();

  Ref<Group> group_;
  Ref<Group> remote_group_;
  Ref<Communicator> whole_;
  Team team_;
  ContextBlock contexts_;
  Ref<const VirtualTopology> topology_;
  Name name_;
  Attributes attributes_;
  Hints hints_;
};

extern HandleTable<Communicator> communicators;

// Makes the group with the lesser first member the first in whole(), an order that both sides can tell.
Ref<Communicator> make_intercommunicator(const ContextBlock& contexts, Rank rank, Ref<Group> group,
                                         Ref<Group> remote_group);

// Retires the communicators of a session, or of the world model, that the program has not freed.
void retire_communicators_of(const Session* session);

}  // namespace weft
