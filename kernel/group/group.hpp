// Group is an immutable, ordered set of processes.
#pragma once

#include <mutex>
#include <optional>

#include "kernel/group/guest_hold.hpp"
#include "kernel/group/member_index.hpp"
#include "kernel/group/node_map.hpp"
#include "kernel/object/handle_table.hpp"
#include "kernel/session/session.hpp"

namespace weft {

class Group : public Object {
 public:
  // The members are distinct. `session` is the one that they derive from: null in the world model.
  explicit Group(Members members, Ref<Session> session = {})
      : members_(std::move(members)), session_(std::move(session)), guests_(members_) {}

  int size() const { return members_.size(); }
  ProcessName member(Rank rank) const { return members_[number(rank)]; }
  const Members& members() const { return members_; }
  Session* session() const { return session_.get(); }
  // Empty unless a member belongs to another job than this process.
  const GuestHold& guests() const { return guests_; }

  // Constant time for evenly spaced members, logarithmic for others.
  std::optional<Rank> rank_of(ProcessName process) const;
  // This process's, if it is a member.
  std::optional<Rank> own_rank() const;
  // Made on first use.
  const MemberIndex& index() const;
  // Likewise. Null if all members are on one node.
  const NodeMap* node_map() const;
  // Fails with MPI_ERR_RANK if no member has this rank.
  Result<> check(Rank rank) const;

 private:
  Members members_;
  Ref<Session> session_;
  GuestHold guests_;
  mutable std::once_flag indexed_;
  mutable MemberIndex index_;
  mutable std::once_flag mapped_;
  mutable Ref<const NodeMap> node_map_;
};

extern HandleTable<Group> groups;

// MPI_GROUP_EMPTY.
Group& empty_group();
// A group of these members, or the empty group if there are none.
Ref<Group> make_group(Members members, Session* session);

}  // namespace weft
