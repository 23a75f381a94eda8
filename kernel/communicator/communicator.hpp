// Communicator is a group of processes, or two groups, with a context of their own to communicate in.
#pragma once

#include "kernel/communicator/context_block.hpp"
#include "kernel/communicator/virtual_topology.hpp"
#include "kernel/group/group.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

class Communicator : public Endpoint {
 public:
  // An intracommunicator.
  Communicator(const ContextBlock& contexts, Rank rank, Ref<Group> group);
  // An intercommunicator between two groups that make up `whole`.
  Communicator(Ref<Communicator> whole, Rank rank, Ref<Group> group, Ref<Group> remote_group);

  // The local group and its size. peers() is the remote group of an intercommunicator.
  Group& group() const { return *group_; }
  int size() const { return group_->size(); }
  bool inter() const { return whole_ != nullptr; }
  // Null in the world model.
  Session* session() const { return group_->session(); }

  Team& team() { return team_; }
  // The intracommunicator on which all members agree about new communicators: this one, or for an intercommunicator
  // a hidden one over both groups, one after the other.
  Communicator& whole() { return inter() ? *whole_ : *this; }

  // Null if there is none.
  const VirtualTopology* topology() const { return topology_.get(); }
  void set_topology(Ref<const VirtualTopology> topology) { topology_ = std::move(topology); }

  ContextBlock& contexts() { return whole().contexts_; }

 private:
  Ref<Group> group_;
  Ref<Communicator> whole_;
  Team team_;
  Ref<const VirtualTopology> topology_;
  ContextBlock contexts_;
};

extern HandleTable<Communicator> communicators;

}  // namespace weft
