// Group is an immutable, ordered set of processes.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "kernel/group/node_map.hpp"
#include "kernel/group/process.hpp"
#include "kernel/object/handle_table.hpp"
#include "kernel/session/session.hpp"

namespace weft {

// A sequence of processes. It takes no memory for as long as they are evenly spaced ranks of one job.
class Members {
 public:
  Members() = default;
  Members(ProcessName first, int stride, int size) : first_(first), stride_(size > 1 ? stride : 1), size_(size) {}

  int size() const { return size_; }
  ProcessName operator[](int index) const {
    if (!strided()) return listed_[index];
    return {first_.job, Rank{number(first_.rank) + index * stride_}};
  }
  bool strided() const { return listed_.empty(); }
  // Meaningful if strided(), and never 0.
  int stride() const { return stride_; }

  void append(ProcessName process);

  // Every sequence has one form, so equal sequences have equal fields.
  friend bool operator==(const Members&, const Members&) = default;

 private:
  ProcessName first_{};
  int stride_ = 1;
  int size_ = 0;
  std::vector<ProcessName> listed_;
};

class Group : public Object {
 public:
  // The members are distinct. `session` is the one that they derive from: null in the world model.
  explicit Group(Members members, Ref<Session> session = {})
      : members_(std::move(members)), session_(std::move(session)) {}

  int size() const { return members_.size(); }
  ProcessName member(Rank rank) const { return members_[number(rank)]; }
  const Members& members() const { return members_; }
  Session* session() const { return session_.get(); }

  // Constant time for strided members, logarithmic for others.
  std::optional<Rank> rank_of(ProcessName process) const;
  // This process's, if it is a member.
  std::optional<Rank> own_rank() const;
  // Made on first use. Null if all members are on one node.
  const NodeMap* node_map() const;
  // Fails with MPI_ERR_RANK if no member has this rank.
  Result<> check(Rank rank) const;

 private:
  Members members_;
  Ref<Session> session_;
  mutable std::once_flag indexed_;
  mutable std::vector<Rank> ranks_by_name_;
  mutable std::once_flag mapped_;
  mutable Ref<const NodeMap> node_map_;
};

extern HandleTable<Group> groups;

// MPI_GROUP_EMPTY.
Group& empty_group();
// A group of these members, or the empty group if there are none.
Ref<Group> make_group(Members members, Session* session);

}  // namespace weft
