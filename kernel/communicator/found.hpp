// Founds communicators whose members have no parent to call on together. A null result is MPI_COMM_NULL.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/communicator/communicator.hpp"
#include "kernel/recovery/mishaps.hpp"

namespace weft {

// Tells one founding from all others that its processes may be in at the same time.
class Occasion {
 public:
  enum class Kind : char { group, two_groups, hooks };

  Occasion() = default;
  Occasion(Kind kind, std::string_view tag);
  Occasion(Kind kind, const Communicator& communicator, Tag tag);

  std::string_view subject() const { return subject_; }
  // Fails if it is one of a communicator that has been revoked.
  Result<> check() const;

 private:
  std::string subject_;
  std::optional<CommunicatorName> communicator_;
};

// Only the members of `group` take part. The communicator belongs to `session`.
Result<Ref<Communicator>> found(Group& group, Session* session, const Occasion& occasion);

// How the leader of one group finds the leader of another.
struct Contact {
  ProcessName leader;
  Occasion occasion;
  Ref<const Group> group = nullptr;  // the other, if it is known
};
using FindContact = std::function<Result<Contact>()>;

// An intercommunicator between the members of `local` and another group that makes the same call.
// Only the leader calls `find_contact`. If that fails, the whole local group does.
Result<Ref<Communicator>> connect_groups(Communicator& local, Rank leader, const FindContact& find_contact);

}  // namespace weft
