// Group is an immutable, ordered set of processes.
#pragma once

#include "kernel/group/process.hpp"
#include "kernel/object/handle_table.hpp"

namespace weft {

class Group : public Object {
 public:
  int size() const;
  ProcessName member(Rank rank) const;
};

extern HandleTable<Group> groups;

}  // namespace weft
