// Server is the agent's end of schemas/agent.proto. It decides which process is which rank, and follows each member
// until it ends.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "ipc/socket.hpp"
#include "schemas/agent.pb-c.h"
#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/generation.hpp"
#include "tools/mpiexec/plan.hpp"
#include "tools/mpiexec/rank.hpp"

namespace weft::launch {

class Server {
 public:
  struct Events {
    std::function<void(Failure)> aborted;
    std::function<void(RankState&)> member_lost;  // it ended while it used MPI
  };

  Server(EventLoop& loop, Plan& plan, std::span<RankState> ranks, Events events);
  Server(const Server&) = delete;

  const std::string& address() const { return address_; }
  // Handles all that the rank's member has sent so far, and its end if that has come.
  void catch_up(const RankState& rank);

 private:
  struct Client {
    ipc::Connection connection;
    RankState* rank = nullptr;  // if it is a member
  };

  void listen();
  void accept();
  void serve(int socket);
  // Tells whether the connection stays open.
  bool handle(Client& client, const Weft__Agent__Request& request);
  void disconnect(int socket);

  bool join(Client& client, const Weft__Agent__Join& request);
  void welcome(Client& client, RankState& rank, const Weft__Agent__Join& request);
  void share_topology(const Client& client);

  EventLoop& loop_;
  Plan& plan_;
  std::span<RankState> ranks_;
  Events events_;
  std::string address_;
  ipc::Descriptor listener_;
  std::unordered_map<int, Client> clients_;  // by socket
  std::map<int, Generation> generations_;    // those that some rank has yet to join
};

}  // namespace weft::launch
