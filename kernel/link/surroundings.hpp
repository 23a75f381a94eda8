// Surroundings is all that the links of a lane know of their process.
#pragma once

#include <optional>
#include <string>

#include "kernel/link/receiver.hpp"

namespace weft::link {

class Link;

class Surroundings {
 public:
  // Called once for each link, which may already be written to.
  virtual Receiver& receiver_for(Link& link) = 0;
  virtual Grant grant() = 0;
  // Gives the peer's address if it is known, and otherwise has introduce() or end() called later.
  virtual std::optional<std::string> locate(Epoch epoch, Rank peer, bool afresh) = 0;
  virtual void give_up(Epoch epoch, Rank peer, std::string_view cause) = 0;
  // Asked of guests alone, of whose end no agent tells.
  virtual bool has_finalized(Rank /*peer*/) { return false; }
  // Asked when a link is made: whether the peer is known to have failed already.
  virtual bool is_lost(Rank /*peer*/) { return false; }

  virtual ipc::Nanoseconds now() = 0;
  // Has the switchboard polled at that time, and no earlier one, if it is holding() then.
  // False if that cannot be promised.
  virtual bool set_alarm(ipc::Nanoseconds at) = 0;
  // The switchboard is no longer armed().
  virtual void rouse() = 0;

 protected:
  ~Surroundings() = default;
};

}  // namespace weft::link
