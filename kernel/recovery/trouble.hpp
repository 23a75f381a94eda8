// Trouble is what failures and revocations have done to one endpoint. Any thread may read it.
#pragma once

#include <atomic>
#include <cstdint>

#include "ipc/timer.hpp"
#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"

namespace weft {

class Endpoint;
class Group;

struct Trouble {
  // Whether a member has failed, or it is revoked.
  bool any() const { return doomed_at.load(std::memory_order_acquire) != ipc::never; }
  // Whether its collectives are given up. They stay so.
  bool doomed() const { return any() && ipc::now() >= doomed_at; }
  // Whether a receive from any source may be waiting for a dead rank, as far as the program knows.
  bool has_unacknowledged() const { return failed > acknowledged; }
  // For a call that has met with it.
  [[gnu::cold]] Error explain() const;

  std::atomic<ipc::Nanoseconds> doomed_at = ipc::never;
  std::atomic<bool> revoked = false;
  // A window's or a file's messages all serve one protocol, so any trouble ends them all.
  std::atomic<bool> indivisible = false;
  std::atomic<Rank> first_failed{};
  std::atomic<int> failed = 0;
  std::atomic<int> acknowledged = 0;  // the first so many
  std::atomic<Context> sponsor{};     // of the communicator that it is being made from, whose revocation it shares
  std::uint32_t agreements = 0;       // under the lane's lock
};

// Brings the endpoint's trouble up to date. Series calls it, one thread at a time.
void assess(Endpoint& endpoint, const Group& local, Context context);

}  // namespace weft
