#include "tools/mpiexec/server.hpp"

#include <unistd.h>

#include <algorithm>

#include "ipc/message.hpp"
#include "tools/mpiexec/process_tree.hpp"

namespace weft::launch {
namespace {

void send_refusal(const ipc::Connection& connection, std::string reason) {
  Weft__Agent__Refusal refusal = WEFT__AGENT__REFUSAL__INIT;
  refusal.reason = reason.data();
  Weft__Agent__Reply reply = WEFT__AGENT__REPLY__INIT;
  reply.kind_case = WEFT__AGENT__REPLY__KIND_REFUSAL;
  reply.refusal = &refusal;
  ipc::send_message(connection.socket.get(), reply.base);
}

void send_alone(const ipc::Connection& connection) {
  Weft__Agent__Alone alone = WEFT__AGENT__ALONE__INIT;
  Weft__Agent__Reply reply = WEFT__AGENT__REPLY__INIT;
  reply.kind_case = WEFT__AGENT__REPLY__KIND_ALONE;
  reply.alone = &alone;
  ipc::send_message(connection.socket.get(), reply.base);
}

// A member's descendants inherit its environment. One that has outlived its parent can no longer be traced to the
// member, but neither to the rank's process, as the next program of a script can.
bool only_inherits_rank(pid_t process, const RankState& rank) {
  if (rank.generations == 0) return false;
  return (rank.has_member() && descends_from(process, rank.member)) || !descends_from(process, rank.process);
}

}  // namespace

Server::Server(EventLoop& loop, Plan& plan, std::span<RankState> ranks, Events events)
    : loop_(loop),
      plan_(plan),
      ranks_(ranks),
      events_(std::move(events)),
      address_(fmt::format("weft-agent-{}-{:016x}", getppid(), draw_random<std::uint64_t>())),
      listener_(ipc::listen_at(address_)) {
  require(bool(listener_), "open the agent's socket");
  listen();
}

void Server::catch_up(const RankState& rank) {
  if (rank.has_member()) serve(rank.connection);
}

void Server::listen() {
  loop_.watch(listener_.get(), [this] { accept(); });
}

void Server::accept() {
  for (;;) {
    ipc::Connection connection = ipc::accept_from(listener_.get());
    if (!connection.socket) break;
    const int socket = connection.socket.get();
    clients_.emplace(socket, Client{std::move(connection)});
    loop_.watch(socket, [this, socket] { serve(socket); });
    serve(socket);
  }
  // There is a descriptor for each member, but queries must take turns.
  if (errno == EMFILE) {
    const bool one_will_close = std::ranges::any_of(clients_, [](const auto& entry) { return !entry.second.rank; });
    require(one_will_close, "accept a rank's connection");
    loop_.forget(listener_.get());
  }
}

void Server::serve(int socket) {
  Client& client = clients_.at(socket);
  for (;;) {
    const ipc::Packet packet = ipc::receive_packet(socket, ipc::Wait::no);
    if (packet.bytes.empty() && !packet.closed) return;
    const auto request = ipc::unpack(packet, weft__agent__request__unpack);
    if (!request || !handle(client, *request)) return disconnect(socket);
  }
}

bool Server::handle(Client& client, const Weft__Agent__Request& request) {
  if (client.rank && request.kind_case == WEFT__AGENT__REQUEST__KIND_USE) {
    client.rank->in_use = request.use->in_use;
    return true;
  }
  if (client.rank && request.kind_case == WEFT__AGENT__REQUEST__KIND_ABORT) {
    const std::string_view reason(reinterpret_cast<const char*>(request.abort->reason.data), request.abort->reason.len);
    events_.aborted({request.abort->status, fmt::format("{}: {}", client.rank->name(), reason)});
    return true;
  }
  try {
    if (!client.rank && request.kind_case == WEFT__AGENT__REQUEST__KIND_JOIN) return join(client, *request.join);
    if (request.kind_case == WEFT__AGENT__REQUEST__KIND_ASK_TOPOLOGY) share_topology(client);
  } catch (const Failure& failure) {
    send_refusal(client.connection, "mpiexec " + failure.message);
  }
  return false;
}

void Server::disconnect(int socket) {
  RankState* rank = clients_.at(socket).rank;
  loop_.forget(socket);
  clients_.erase(socket);
  listen();
  if (!rank) return;
  rank->connection = -1;
  if (rank->in_use) events_.member_lost(*rank);
}

bool Server::join(Client& client, const Weft__Agent__Join& request) {
  const int number = request.rank;
  if (number < 0 || number >= std::ssize(ranks_)) throw Failure{.message = fmt::format("started no rank {}", number)};
  RankState& rank = ranks_[number];
  catch_up(rank);
  if (only_inherits_rank(client.connection.peer, rank)) {
    send_alone(client.connection);
    return false;
  }
  if (rank.has_member()) {
    throw Failure{.message = fmt::format("already has pid {} as rank {}. Run a rank's MPI programs one after the other",
                                         rank.member, number)};
  }
  if (rank.in_use) throw Failure{.message = "is ending the job: this rank's previous program did not finalize"};
  welcome(client, rank, request);
  return true;
}

void Server::welcome(Client& client, RankState& rank, const Weft__Agent__Join& request) {
  Generation& generation = generations_.try_emplace(rank.generations, plan_.size(), request).first->second;
  generation.check_settings(request);
  const NodeLayout& nodes = generation.nodes();

  Weft__Agent__Welcome welcome = WEFT__AGENT__WELCOME__INIT;
  welcome.job = generation.id();
  welcome.size = plan_.size();
  welcome.first_local = nodes.first_beside(rank.number);
  welcome.local_size = nodes.count_beside(rank.number);
  welcome.ranks_per_node = nodes.ranks_per_node;
  if (nodes.several()) welcome.secret = {generation.secret().size(), generation.secret().data()};
  welcome.application = plan_.application_of(rank.number);
  welcome.universe_size = plan_.universe_size();
  welcome.crowded = plan_.crowded();
  Weft__Agent__Reply reply = WEFT__AGENT__REPLY__INIT;
  reply.kind_case = WEFT__AGENT__REPLY__KIND_WELCOME;
  reply.welcome = &welcome;
  const int socket = client.connection.socket.get();
  require(ipc::send_message(socket, reply.base, generation.segment_of(rank.number)),
          "hand over the node's shared memory");

  generation.count_in(rank.number);
  if (generation.complete()) generations_.erase(rank.generations);
  ++rank.generations;
  rank.member = client.connection.peer;
  rank.connection = socket;
  client.rank = &rank;
}

void Server::share_topology(const Client& client) {
  const SharedTopology& shared = plan_.hardware().shared_topology();
  Weft__Agent__Topology topology = WEFT__AGENT__TOPOLOGY__INIT;
  topology.address = shared.address;
  topology.length = shared.length;
  Weft__Agent__Reply reply = WEFT__AGENT__REPLY__INIT;
  reply.kind_case = WEFT__AGENT__REPLY__KIND_TOPOLOGY;
  reply.topology = &topology;
  ipc::send_message(client.connection.socket.get(), reply.base, shared.file.get());
}

}  // namespace weft::launch
