// Server is the agent's end of schemas/agent.proto. It decides which process is which rank, and follows each member
// until it ends.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "tools/mpiexec/status.hpp"

namespace weft::launch {

class Server {
 public:
  struct Events {
    std::function<void(Failure)> failed;
    std::function<void(RankState&)> member_lost;  // it ended while it used MPI
    std::function<void(const std::string&)> notice;
  };

  Server(EventLoop& loop, Plan& plan, std::span<RankState> ranks, Events events);
  Server(const Server&) = delete;

  const std::string& address() const { return address_; }
  // Handles all that the rank's member has sent so far, and its end if that has come.
  void catch_up(const RankState& rank);

 private:
  struct Client {
    std::shared_ptr<Line> line;
    // If it is a member.
    RankState* rank = nullptr;
    Generation* generation = nullptr;
  };

  void listen();
  void accept();
  void serve(int socket);
  // These tell whether the connection stays open.
  bool handle_member(Client& client, ipc::Unpacked<Weft__Agent__Request> request);
  bool handle_stranger(Client& client, const Weft__Agent__Request& request);
  void disconnect(int socket);

  bool join(Client& client, const Weft__Agent__Join& request);
  void welcome(Client& client, RankState& rank, const Weft__Agent__Join& request);
  void share_topology(const Client& client);
  // The oldest that is not over; null if there is none.
  Generation* present_generation();

  EventLoop& loop_;
  Plan& plan_;
  std::span<RankState> ranks_;
  Events events_;
  Clock::time_point start_ = Clock::now();
  std::string address_;
  ipc::Descriptor listener_;
  std::unordered_map<int, Client> clients_;  // by socket
  std::map<int, Generation> generations_;    // those that are not over
};

}  // namespace weft::launch
