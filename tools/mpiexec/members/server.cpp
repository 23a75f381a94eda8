#include "tools/mpiexec/members/server.hpp"

#include <algorithm>
#include <csignal>

#include "tools/mpiexec/hangs/wait_report.hpp"
#include "tools/mpiexec/processes/process_tree.hpp"
#include "tools/mpiexec/verdict.hpp"

namespace weft::launch {
namespace {

// A member's descendants inherit its environment. One that has outlived its parent can no longer be traced to the
// member, but neither to the rank's process, as the next program of a script can.
bool only_inherits_rank(pid_t process, const RankState& rank) {
  if (rank.generations == 0) return false;
  return (rank.has_member() && descends_from(process, rank.member)) || !descends_from(process, rank.process);
}

void nod(Line& line) {
  const Weft__Agent__Noted noted = WEFT__AGENT__NOTED__INIT;
  line.send(noted.base);
}

void disown(Line& line) {
  const Weft__Agent__Alone alone = WEFT__AGENT__ALONE__INIT;
  line.send(alone.base);
}

}  // namespace

Server::Server(EventLoop& loop, Tree& tree, const JobShape& shape, ipc::Descriptor listener, Host host)
    : loop_(loop),
      tree_(tree),
      shape_(shape),
      listener_(std::move(listener)),
      host_(std::move(host)),
      herald_(tree, !host_.kin.empty()) {
  pass_to_generation<Weft__Tree__Command>(weft__tree__command__descriptor);
  pass_to_generation<Weft__Tree__EpochNews>(weft__tree__epoch_news__descriptor);
  pass_to_generation<Weft__Tree__Lookup>(weft__tree__lookup__descriptor);
  pass_to_generation<Weft__Tree__Finding>(weft__tree__finding__descriptor);
  tree_.on<Weft__Tree__GenerationEnd>(weft__tree__generation_end__descriptor, [this](const auto& end, int) {
    generations_.erase(end.generation);
    generations_over_ = end.generation + 1;
  });
  tree_.on<Weft__Tree__Response>(weft__tree__response__descriptor, [this](const auto& response, int) {
    if (askers_.contains(response.asker)) askers_[response.asker]->pass_on(*response.reply);
  });
  listen();
  if (tree_.is_root() && !host_.kin.empty()) join_family();
}

void Server::join_family() {
  ipc::Connection parents = ipc::connect_to(host_.kin);
  Weft__Agent__Lodge lodge = WEFT__AGENT__LODGE__INIT;
  lodge.kin = true;
  require(parents.socket &&
              ipc::send_packet(parents.socket.get(), ipc::enclose(weft__agent__request__descriptor, lodge.base)),
          "reach the agent of the job that has spawned this one");
  adopt_kin(add_client(std::move(parents)));
}

void Server::adopt_kin(Client& client) {
  client.kin = true;
  herald_.add(client.line, Herald::Audience::kin);
}

void Server::write_off(RankState& rank) {
  if (std::exchange(rank.lost, true)) return;
  // One that has not begun is missing from the first program of the others.
  rank.generations = std::max(rank.generations, 1);
  rank.in_use = false;
  announce_loss(rank.generations - 1, rank.number);
}

void Server::announce_loss(int generation, int rank) {
  Weft__Agent__Notice notice = WEFT__AGENT__NOTICE__INIT;
  notice.job = Generation::job_of(shape_, generation);
  notice.rank = rank;
  herald_.announce(notice);
}

void Server::announce_survival() {
  Weft__Agent__Notice notice = WEFT__AGENT__NOTICE__INIT;
  notice.kind = WEFT__AGENT__NOTICE__KIND__SURVIVAL;
  herald_.announce(notice);
}

template <class Message>
void Server::pass_to_generation(const ProtobufCMessageDescriptor& kind) {
  tree_.on<Message>(kind, [this](const Message& message, int from) {
    if (message.generation >= generations_over_) generation(message.generation).take(message, from);
  });
}

Generation& Server::generation(int number) {
  return generations_.try_emplace(number, tree_, shape_, number).first->second;
}

void Server::send_signal(int signal, bool from_terminal) const {
  for (const RankState& rank : host_.ranks) rank.send_signal(signal, from_terminal);
  for (const auto& [socket, lodger] : lodgers_) {
    if (lodger != 0) kill(lodger, signal);
  }
}

void Server::catch_up(const RankState& rank) {
  if (rank.has_member()) serve(rank.connection);
}

void Server::listen() {
  loop_.watch(listener_.get(), [this] { accept(); });
}

Server::Client& Server::add_client(ipc::Connection connection) {
  const int socket = connection.socket.get();
  return clients_[socket] = {std::make_shared<Line>(loop_, std::move(connection), [this, socket] { serve(socket); })};
}

void Server::accept() {
  for (;;) {
    ipc::Connection connection = ipc::accept_from(listener_.get());
    if (!connection.socket) break;
    serve(add_client(std::move(connection)).line->socket());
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
    const auto request = ipc::unpack(packet, weft__agent__request__unpack);
    const bool stays =
        request && (client.rank ? handle_member(*client.rank, *request) : handle_stranger(client, *request));
    if (!stays) return disconnect(socket);
  }
  if (heard && client.rank && generation_of(*client.rank).is_enrolled(client.rank->number)) nod(*client.line);
}

bool Server::handle_member(RankState& rank, const Weft__Agent__Request& request) {
  if (request.kind_case == WEFT__AGENT__REQUEST__KIND_ABORT) {
    abort(rank, *request.abort);
    return true;
  }
  if (request.kind_case == WEFT__AGENT__REQUEST__KIND_NOTICE) {
    herald_.announce(*request.notice);
    return true;
  }
  if (request.kind_case == WEFT__AGENT__REQUEST__KIND_USE) {
    rank.in_use = request.use->in_use;
    rank.finalized = !rank.in_use;
    rank.exiting = request.use->exiting;
    rank.report(tree_);
  }
  return generation_of(rank).handle(rank.number, request);
}

void Server::abort(RankState& rank, const Weft__Agent__Abort& abort) {
  rank.aborted = true;
  // Without a reason, the rank has already printed one.
  const std::string_view reason = ipc::view_of(abort.reason);
  std::string message = reason.empty() ? "" : fmt::format("{}: {}", rank.name(), reason);
  // Only the first failure is shown, and so only its line is looked up.
  if (!std::exchange(has_aborted_, true) && !message.empty() && abort.account.len > 0) {
    if (const std::string site = name_call_site(ipc::view_of(abort.account)); !site.empty())
      message += "\n  in " + site;
  }
  report_failure(tree_, {abort.status, message});
  // The rest of the family would take it for a failure to recover from.
  if (!host_.tolerant) return;
  Weft__Agent__Notice notice = WEFT__AGENT__NOTICE__INIT;
  notice.kind = WEFT__AGENT__NOTICE__KIND__ABORT;
  notice.status = abort.status;
  herald_.announce(notice);
}

bool Server::handle_stranger(Client& client, const Weft__Agent__Request& request) try {
  switch (request.kind_case) {
    case WEFT__AGENT__REQUEST__KIND_JOIN: return join(client, *request.join);
    case WEFT__AGENT__REQUEST__KIND_ASK_TOPOLOGY: share_topology(client); return false;
    case WEFT__AGENT__REQUEST__KIND_ASK_MEMBER:
      std::ranges::count(host_.ranks, request.ask_member->process, &RankState::member) > 0 ? nod(*client.line)
                                                                                           : disown(*client.line);
      return true;
    case WEFT__AGENT__REQUEST__KIND_ASK_STATUS:
    case WEFT__AGENT__REQUEST__KIND_ASK_WHY:
    case WEFT__AGENT__REQUEST__KIND_ASK_SWAP: ask_root(client, &request); return true;
    case WEFT__AGENT__REQUEST__KIND_LODGE:
      lodgers_[client.line->socket()] = request.lodge->kin ? 0 : client.line->peer();
      if (request.lodge->kin) adopt_kin(client);
      host_.changed();
      return true;
    case WEFT__AGENT__REQUEST__KIND_NOTICE:
      if (client.kin) herald_.announce(*request.notice);
      return client.kin;
    case WEFT__AGENT__REQUEST__KIND_ABORT:
      if (!lodgers_.contains(client.line->socket())) return false;
      report_failure(tree_, {request.abort->status, std::string(ipc::view_of(request.abort->reason))},
                     WEFT__TREE__FAILURE__KIND__LATE);
      return true;
    default: return false;
  }
} catch (const Failure& failure) {
  client.line->refuse("mpiexec " + failure.message);
  return false;
}

void Server::ask_root(Client& client, const Weft__Agent__Request* request) {
  if (client.asker == 0) askers_[client.asker = ++latest_asker_] = client.line;
  Weft__Tree__Query query = WEFT__TREE__QUERY__INIT;
  query.asker = client.asker;
  query.request = const_cast<Weft__Agent__Request*>(request);
  tree_.send(Tree::root, query.base);
}

void Server::disconnect(int socket) {
  Client client = std::move(clients_.extract(socket).mapped());
  listen();
  if (askers_.erase(client.asker) > 0) ask_root(client, nullptr);
  if (lodgers_.erase(socket) > 0) host_.changed();
  if (!client.rank) return;
  RankState& rank = *client.rank;
  rank.connection = -1;
  if (host_.tolerant && !rank.finalized && !rank.aborted) {
    write_off(rank);
  } else if (rank.in_use) {
    report_failure(tree_, {exit_status::failed, rank.name() + " ended without calling MPI_Finalize"},
                   WEFT__TREE__FAILURE__KIND__LOSS, rank.number);
  }
  rank.report(tree_);
  generation_of(rank).remove(rank.number, rank.finalized);
  host_.changed();
}

bool Server::join(Client& client, const Weft__Agent__Join& request) {
  const int number = request.rank;
  const auto found = std::ranges::lower_bound(host_.ranks, number, {}, &RankState::number);
  if (found == host_.ranks.end() || found->number != number) {
    throw Failure{.message = fmt::format("started no rank {}", number)};
  }
  RankState& rank = *found;
  catch_up(rank);
  if (only_inherits_rank(client.line->peer(), rank)) {
    disown(*client.line);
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
  Weft__Agent__Welcome welcome = WEFT__AGENT__WELCOME__INIT;
  welcome.application = shape_.application_of(rank.number);
  welcome.universe_size = shape_.universe_size;
  welcome.crowded = host_.crowded();
  welcome.tolerant = host_.tolerant;
  generation(rank.generations).admit(client.line, request, welcome);
  herald_.add(client.line, Herald::Audience::member);

  ++rank.generations;
  rank.started = true;
  rank.finalized = rank.lost = false;
  rank.member = client.line->peer();
  rank.connection = client.line->socket();
  client.rank = &rank;
  rank.report(tree_);
}

void Server::share_topology(const Client& client) {
  const SharedTopology& shared = host_.hardware.shared_topology();
  Weft__Agent__Topology topology = WEFT__AGENT__TOPOLOGY__INIT;
  topology.address = shared.address;
  topology.length = shared.length;
  client.line->send_with_file(topology.base, shared.file.get());
}

}  // namespace weft::launch
