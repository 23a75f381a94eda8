// The mishaps that this process has heard of: processes that have failed, and communicators that have been revoked.
// It need not know them, and may meet them later. Any thread may call these, under any lock.
#pragma once

#include <atomic>
#include <vector>

#include "ipc/clock.hpp"
#include "kernel/error/result.hpp"
#include "kernel/group/process.hpp"

namespace weft {

class Group;

// Communicators that have no member in common may share a context.
struct CommunicatorName {
  // The same from both sides of an intercommunicator, and for its whole().
  static CommunicatorName of(Context context, const Group& local, const Group& peers);

  Context context;
  ProcessName first_member;

  friend auto operator<=>(const CommunicatorName&, const CommunicatorName&) = default;
};

struct Loss {
  // A process often dies just after its part in a collective, which the others then get this long to finish.
  static constexpr ipc::Nanoseconds grace = 30 * ipc::millisecond;

  ProcessName process;
  ipc::Nanoseconds heard_at;
};

extern constinit std::atomic<int> mishap_count;
// Until there is one, nothing else here needs asking.
inline bool has_mishaps() { return mishap_count.load(std::memory_order_acquire) != 0; }

// These say whether it was news.
bool record_loss(ProcessName process);
bool record_revocation(CommunicatorName name);

bool has_failed(ProcessName process);
bool is_revoked(CommunicatorName name);
// In the order in which they were heard of.
std::vector<Loss> losses_in(const Group& group, const Group& other);
// Fails once a member has been dead for longer than the grace.
Result<> check_members(const Group& group);

// The error for a call that a failure or a revocation has ended.
[[gnu::cold]] Error failure_of(Rank rank);
[[gnu::cold]] Error revocation();
inline bool is_mishap(int error_class) {
  return error_class == MPIX_ERR_PROC_FAILED || error_class == MPIX_ERR_REVOKED;
}

}  // namespace weft
