// Makes communicators from a parent, all of whose members make the same call. A null result is MPI_COMM_NULL.
// Each new communicator has its parent's error handler.
#pragma once

#include <span>

#include "kernel/communicator/communicator.hpp"

namespace weft {

// The contexts of the parent's next child. Children that have no member in common may share them.
// Sends no message unless the parent's block must be refilled, or its members may fail.
Result<ContextBlock> next_contexts(Communicator& parent);

// An intracommunicator over `group`, or null if this process is not in it.
Result<Ref<Communicator>> derive(Communicator& parent, Group& group);
// The same, except that it checks `group` and that an intercommunicator gives an intercommunicator.
Result<Ref<Communicator>> create(Communicator& parent, Group& group);

// Members of one colour, unless it is MPI_UNDEFINED, get one communicator, in the order of their keys.
struct Choice {
  int colour;
  int key;
};
Result<Ref<Communicator>> split(Communicator& parent, Choice choice);
// For callers that already know the choice of every rank of parent.whole().
Result<Ref<Communicator>> split(Communicator& parent, std::span<const Choice> choices);

// An intracommunicator over both groups, with those that are not `high` first.
Result<Ref<Communicator>> merge(Communicator& intercommunicator, bool high);

}  // namespace weft
