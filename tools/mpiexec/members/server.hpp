// Server is the agent's end of schemas/agent.proto. It decides which process of this host is which rank, and follows
// each member until it ends. It passes the questions of the `weft` command on to the root.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "tools/mpiexec/members/generation.hpp"
#include "tools/mpiexec/members/herald.hpp"
#include "tools/mpiexec/plan/hardware.hpp"
#include "tools/mpiexec/processes/rank.hpp"

namespace weft::launch {

class Server {
 public:
  struct Host {
    std::span<RankState> ranks;  // in order
    Hardware& hardware;
    std::function<bool()> crowded;
    std::function<void()> changed;  // a member or a lodger has gone, or a lodger has come
    bool tolerant = false;          // the job outlives a rank that fails
    std::string kin{};              // as in Options
  };

  Server(EventLoop& loop, Tree& tree, const JobShape& shape, ipc::Descriptor listener, Host host);
  Server(const Server&) = delete;

  // Handles all that the rank's member has sent so far, and its end if that has come.
  void catch_up(const RankState& rank);
  // In a job that outlives its ranks: this one has failed, or its process has ended well.
  void write_off(RankState& rank);
  void announce_loss(int generation, int rank);
  void announce_survival();
  bool has_lodgers() const { return !lodgers_.empty(); }
  // To the ranks and the lodgers.
  void send_signal(int signal, bool from_terminal = false) const;

 private:
  struct Client {
    std::shared_ptr<Line> line;
    RankState* rank = nullptr;  // if it is a member
    std::uint64_t asker = 0;    // if it has put a question to the root
    bool kin = false;           // it is the agent of another job of the family
  };

  template <class Message>
  void pass_to_generation(const ProtobufCMessageDescriptor& kind);
  Generation& generation(int number);
  Generation& generation_of(const RankState& rank) { return generation(rank.generations - 1); }

  void listen();
  void accept();
  Client& add_client(ipc::Connection connection);
  void join_family();
  void adopt_kin(Client& client);
  void serve(int socket);
  // These tell whether the connection stays open.
  bool handle_member(RankState& rank, const Weft__Agent__Request& request);
  bool handle_stranger(Client& client, const Weft__Agent__Request& request);
  bool join(Client& client, const Weft__Agent__Join& request);
  void disconnect(int socket);
  void abort(RankState& rank, const Weft__Agent__Abort& abort);

  void welcome(Client& client, RankState& rank, const Weft__Agent__Join& request);
  void share_topology(const Client& client);
  // Without a request, it tells the root that the client has gone.
  void ask_root(Client& client, const Weft__Agent__Request* request);

  EventLoop& loop_;
  Tree& tree_;
  const JobShape& shape_;
  ipc::Descriptor listener_;
  Host host_;
  Herald herald_;
  std::unordered_map<int, Client> clients_;  // by socket
  std::map<int, pid_t> lodgers_;             // likewise
  std::map<std::uint64_t, std::shared_ptr<Line>> askers_;
  std::uint64_t latest_asker_ = 0;
  std::map<int, Generation> generations_;
  int generations_over_ = 0;
  bool has_aborted_ = false;
};

}  // namespace weft::launch
