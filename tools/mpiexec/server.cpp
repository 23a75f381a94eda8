#include "tools/mpiexec/server.hpp"

#include <unistd.h>

#include <algorithm>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/process_tree.hpp"

namespace weft::launch {
namespace {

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
      address_(fmt::format("{}{}-{:016x}", agent_address_prefix, getppid(), draw_random<std::uint64_t>())),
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
    clients_.emplace(socket,
                     Client{std::make_shared<Line>(loop_, std::move(connection), [this, socket] { serve(socket); })});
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
  client.line->flush();
  bool heard = false;
  for (;; heard = true) {
    const ipc::Packet packet = ipc::receive_packet(socket, ipc::Wait::no);
    if (packet.bytes.empty() && !packet.closed) break;
    auto request = ipc::unpack(packet, weft__agent__request__unpack);
    const bool stays =
        request && (client.rank ? handle_member(client, std::move(request)) : handle_stranger(client, *request));
    if (!stays) return disconnect(socket);
  }
  const Weft__Agent__Noted noted = WEFT__AGENT__NOTED__INIT;
  if (heard && client.rank && client.generation->roster()[client.rank->number].line) client.line->send(noted.base);
}

bool Server::handle_member(Client& client, ipc::Unpacked<Weft__Agent__Request> request) {
  RankState& rank = *client.rank;
  if (request->kind_case == WEFT__AGENT__REQUEST__KIND_USE) {
    rank.in_use = request->use->in_use;
    client.generation->roster()[rank.number].phase = rank.in_use ? Member::Phase::running : Member::Phase::finalized;
    return true;
  }
  if (request->kind_case == WEFT__AGENT__REQUEST__KIND_ABORT) {
    events_.failed({request->abort->status, fmt::format("{}: {}", rank.name(), ipc::view_of(request->abort->reason))});
    return true;
  }
  return client.generation->handle(rank.number, *client.line, std::move(request));
}

bool Server::handle_stranger(Client& client, const Weft__Agent__Request& request) try {
  Generation* const generation = present_generation();
  switch (request.kind_case) {
    case WEFT__AGENT__REQUEST__KIND_JOIN: return join(client, *request.join);
    case WEFT__AGENT__REQUEST__KIND_ASK_TOPOLOGY: share_topology(client); return false;
    case WEFT__AGENT__REQUEST__KIND_ASK_STATUS:
      if (request.ask_status->ranks) {
        send_full_status(loop_, client.line, {plan_, ranks_, start_}, generation);
      } else {
        send_job_status(*client.line, {plan_, ranks_, start_}, generation);
      }
      return true;
    case WEFT__AGENT__REQUEST__KIND_ASK_SWAP:
      if (generation) {
        generation->swap(client.line, *request.ask_swap);
      } else {
        client.line->refuse(ranks_[0].generations == 0 ? "MPI has not been initialized yet on any rank"
                                                       : "all ranks have finalized MPI");
      }
      return true;
    default: return false;
  }
} catch (const Failure& failure) {
  client.line->refuse("mpiexec " + failure.message);
  return false;
}

void Server::disconnect(int socket) {
  const Client client = std::move(clients_.extract(socket).mapped());
  listen();
  if (!client.rank) return;
  RankState& rank = *client.rank;
  rank.connection = -1;
  if (rank.in_use) events_.member_lost(rank);
  client.generation->remove(rank.number);
  if (client.generation->is_over()) generations_.erase(rank.generations - 1);
}

Generation* Server::present_generation() { return generations_.empty() ? nullptr : &generations_.begin()->second; }

bool Server::join(Client& client, const Weft__Agent__Join& request) {
  const int number = request.rank;
  if (number < 0 || number >= std::ssize(ranks_)) throw Failure{.message = fmt::format("started no rank {}", number)};
  RankState& rank = ranks_[number];
  catch_up(rank);
  if (only_inherits_rank(client.line->peer(), rank)) {
    const Weft__Agent__Alone alone = WEFT__AGENT__ALONE__INIT;
    client.line->send(alone.base);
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
  const Swapper::Events events{events_.notice,
                               [this](const std::string& cause) { events_.failed({exit_status::failed, cause}); }};
  Generation& generation =
      generations_.try_emplace(rank.generations, loop_, plan_.size(), request, events).first->second;
  Weft__Agent__Welcome welcome = WEFT__AGENT__WELCOME__INIT;
  welcome.application = plan_.application_of(rank.number);
  welcome.universe_size = plan_.universe_size();
  welcome.crowded = plan_.crowded();
  generation.admit(*client.line, request, welcome);

  ++rank.generations;
  rank.member = client.line->peer();
  rank.connection = client.line->socket();
  client.rank = &rank;
  client.generation = &generation;
}

void Server::share_topology(const Client& client) {
  const SharedTopology& shared = plan_.hardware().shared_topology();
  Weft__Agent__Topology topology = WEFT__AGENT__TOPOLOGY__INIT;
  topology.address = shared.address;
  topology.length = shared.length;
  client.line->send_with_file(topology.base, shared.file.get());
}

}  // namespace weft::launch
