// Two groups become an intercommunicator by way of their leaders. If they span jobs, all members meet: each gets to
// know the other group's processes as guests.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kernel/communicator/communicator.hpp"

namespace weft {

// How the two leaders talk. One of them is the host, which chooses the contexts.
class LeaderLine {
 public:
  virtual ~LeaderLine() = default;

  virtual bool hosts() const = 0;
  // May wait for the other leader to receive.
  virtual Result<> send(std::string_view text) = 0;
  virtual Result<std::string> receive() = 0;
  // The groups know each other now. From here on the other leader gives up if a member of its group fails.
  virtual void settle(const Group& /*remote*/, Context /*context*/) {}
};

// Null on all but the leader.
using OpenedLine = Result<std::unique_ptr<LeaderLine>>;

// The other group makes the same call. If the leader has failed to open its line, the whole local group fails.
Result<Ref<Communicator>> connect_groups(Communicator& local, Rank leader, OpenedLine line);

// Gives all members the leader's outcome: its text, or its error.
Result<std::string> share(Communicator& local, Rank leader, Result<std::string> outcome);

}  // namespace weft
