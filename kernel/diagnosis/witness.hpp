// The witness tells the agent how this process waits. Until a wait has grown long it knows nothing, and costs nothing.
//
// A thread answers for its own wait, and only after it has polled every lane in vain since the question came. The
// process's counts are read after that. So if two sweeps of the whole job find the same counts and no doubt, then all
// that was sent before the second began has been taken in, and nobody has sent since.
#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "ipc/clock.hpp"
#include "kernel/messaging/awaited.hpp"

struct Weft__Agent__Order;

namespace weft {

class Waiter;

// For a thread whose wait has grown long, after each nap that was followed by a vain poll of every lane. The first puts
// the wait on record, unless it lies within another that is.
void note_vain_nap(const Waiter& wait, Awaited awaited, ipc::Nanoseconds since) noexcept;
// Something has moved. Says whether the wait is on record.
bool note_movement(const Waiter& wait) noexcept;
// Of the one that is on record.
void note_end_of_wait() noexcept;
// Now and then in a loop of tests that have found nothing since then.
void note_vain_tests(ipc::Nanoseconds since) noexcept;

// While one lives, its thread waits at a port, where it polls no lane.
class WaitAtPort {
 public:
  WaitAtPort();
  WaitAtPort(const WaitAtPort&) = delete;
  ~WaitAtPort();

 private:
  std::list<std::vector<std::uint8_t>>::iterator account_;
};

// For the service thread. The first says whether the order was a question for the witness, which is answered later.
bool put_to_witness(const Weft__Agent__Order& order);
// It calls review_waits() at this time.
ipc::Nanoseconds next_review_of_waits();
void review_waits();

}  // namespace weft
