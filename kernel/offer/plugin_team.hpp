// PluginTeam is the base of an object, a window or a file, whose plugin communicates among the ranks that share it.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "kernel/communicator/communicator.hpp"
#include "kernel/request/request.hpp"
#include "schemas/teams.h"

namespace weft {

// It is the endpoint of the plugin's requests, so their errors are raised on it and they keep it alive.
class PluginTeam : public Endpoint, public weft_team {
 public:
  // The ranks of a loose one can still send to each other when one has failed, or the parent is revoked.
  enum class Ties : bool { loose, close };

  // `contexts` are next_contexts(parent), of an intracommunicator.
  PluginTeam(const ContextBlock& contexts, Communicator& parent, Ties ties = Ties::close);

  using Endpoint::context;
  using Endpoint::rank;
  Group& group() const { return *group_; }
  Team& team() { return team_; }

  // Call when the plugin has opened the object, or has failed to.
  void finish_opening();
  // Fails if the team is broken, once the program's buffers are no longer in use.
  Result<> check_intact() { return trouble.any() ? wind_up() : Result<>(); }
  // For a broken one, under the lane's lock: whether none of its transfers is in flight.
  bool is_still();

  // Needs the lane's lock. Sends a copy of the bytes if they cannot leave at once.
  void post(const Buffer& from, Rank to, Tag tag);
  // Call before dropping the program's handle. Waits until all that was posted has left.
  void close();

  int tasks = 0;  // that are not done. Under the lane's lock

 private:
  struct Copy {
    std::unique_ptr<std::byte[]> bytes;
    Request* send = nullptr;
  };

  [[gnu::cold]] Result<> wind_up();
  // The plugin's own sends and receives.
  std::vector<Request*> transfers();
  // Says whether none is left.
  bool drop_sent_copies();

  Ref<Group> group_;
  Team team_;
  std::list<Copy> copies_;
};

}  // namespace weft
