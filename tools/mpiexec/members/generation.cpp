#include "tools/mpiexec/members/generation.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/processes/process_tree.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {

Generation::Generation(Tree& tree, const JobShape& shape, int number)
    : tree_(tree), shape_(shape), number_(number), addresses_([this](int rank) { look_up(rank); }) {}

std::uint64_t Generation::job_of(const JobShape& shape, int number) {
  return number_from(derive_key(shape.key, fmt::format("id {}", number)));
}

Generation::Segment& Generation::segment_of(int node) {
  if (segments_.contains(node)) return segments_[node];
  ipc::Descriptor file(memfd_create("weft-node", MFD_CLOEXEC));
  const auto blocks = layout_->nodes().blocks();
  const ssize_t header = layout_->several() ? blocks.size_bytes() : 0;
  require(file && write(file.get(), blocks.data(), header) == header, "create shared memory");
  return segments_[node] = {std::move(file), layout_->nodes().ranks_on(node).size()};
}

void Generation::admit(const std::shared_ptr<Line>& line, const Weft__Agent__Join& join,
                       Weft__Agent__Welcome& welcome) {
  if (!layout_) layout_.emplace(shape_, join);
  layout_->check(join);
  const int node = layout_->nodes().node_of(join.rank);
  Segment& segment = segment_of(node);
  Key secret = derive_key(shape_.key, fmt::format("secret {}", number_));
  welcome.job = job_of(shape_, number_);
  welcome.size = shape_.size();
  welcome.several_hosts = shape_.several_hosts();
  if (layout_->several()) {
    welcome.node_blocks = layout_->nodes().blocks().size();
    welcome.secret = {secret.size(), secret.data()};
  }
  require(line->send_with_file(welcome.base, segment.file.get()), "hand over the node's shared memory");
  if (--segment.awaited == 0) segments_.erase(node);
  members_[join.rank] = {line};

  Weft__Agent__Request request = WEFT__AGENT__REQUEST__INIT;
  request.kind_case = WEFT__AGENT__REQUEST__KIND_JOIN;
  request.join = const_cast<Weft__Agent__Join*>(&join);
  tell_root(join.rank, &request);
}

bool Generation::handle(int rank, const Weft__Agent__Request& request) {
  LocalMember& member = members_.at(rank);
  switch (request.kind_case) {
    case WEFT__AGENT__REQUEST__KIND_ADDRESS:
      addresses_.publish(request.address->epoch, rank, ipc::view_of(request.address->address), host_name());
      return member.enrolled;
    case WEFT__AGENT__REQUEST__KIND_ASK_ADDRESS:
      if (request.ask_address->rank < 0 || request.ask_address->rank >= shape_.size()) return false;
      addresses_.ask(member.line, request.ask_address->epoch, request.ask_address->rank);
      return member.enrolled;
    case WEFT__AGENT__REQUEST__KIND_LEFTOVERS: member.line->remove_at_end(*request.leftovers); return true;
    case WEFT__AGENT__REQUEST__KIND_ENROL:
      if (!layout_->several() || std::exchange(member.enrolled, true)) return false;
      break;
    case WEFT__AGENT__REQUEST__KIND_USE:
    case WEFT__AGENT__REQUEST__KIND_BREAKDOWN:
    case WEFT__AGENT__REQUEST__KIND_OUTCOME: break;
    default: return false;
  }
  tell_root(rank, &request);
  return true;
}

void Generation::remove(int rank, bool finalized) {
  members_.erase(rank);
  // A rank that ends in any other way has failed, which ends the job or is announced to all.
  if (finalized) addresses_.announce_departure(rank);
  tell_root(rank, nullptr);
}

void Generation::tell_root(int rank, const Weft__Agent__Request* request) {
  Weft__Tree__Statement statement = WEFT__TREE__STATEMENT__INIT;
  statement.generation = number_;
  statement.rank = rank;
  if (request) {
    statement.pid = members_.at(rank).line->peer();
    statement.was_stopped = members_.at(rank).was_stopped;
    statement.request = const_cast<Weft__Agent__Request*>(request);
  }
  tree_.send(Tree::root, statement.base);
}

void Generation::take(const Weft__Tree__Command& command, int /*from*/) {
  std::map<int, std::vector<int>> ranks_below;  // by child
  for (const int rank : std::span(command.ranks, command.n_ranks)) {
    if (const int host = shape_.host_of(rank); host != tree_.self()) {
      ranks_below[tree_.shape().next_hop(tree_.self(), host)].push_back(rank);
    } else if (const auto member = members_.find(rank); member != members_.end()) {
      auto& [line, enrolled, was_stopped] = member->second;
      if (command.order->step == WEFT__AGENT__ORDER__STEP__SURVEY) was_stopped = is_stopped(line->peer());
      line->send(command.order->base);
    }
  }
  for (auto& [child, ranks] : ranks_below) {
    Weft__Tree__Command share = command;
    share.ranks = ranks.data();
    share.n_ranks = ranks.size();
    tree_.send(child, share.base);
  }
}

void Generation::take(const Weft__Tree__EpochNews& news, int /*from*/) {
  news.open ? addresses_.open(news.epoch) : addresses_.close(news.epoch);
}

void Generation::look_up(int rank) {
  const int host = shape_.host_of(rank);
  if (host == tree_.self()) return;
  Weft__Tree__Lookup lookup = WEFT__TREE__LOOKUP__INIT;
  lookup.generation = number_;
  lookup.rank = rank;
  tree_.send(tree_.shape().next_hop(tree_.self(), host), lookup.base);
}

void Generation::take(const Weft__Tree__Lookup& lookup, int from) {
  std::shared_ptr<Recipient>& neighbour = neighbours_[from];
  if (!neighbour) {
    neighbour = std::make_shared<DistantRecipient>([this, from](Weft__Agent__Reply& reply) {
      Weft__Tree__Finding finding = WEFT__TREE__FINDING__INIT;
      finding.generation = number_;
      finding.reply = &reply;
      tree_.send(from, finding.base);
    });
  }
  addresses_.ask(neighbour, 0, lookup.rank);
}

void Generation::take(const Weft__Tree__Finding& finding, int /*from*/) {
  const Weft__Agent__Reply& reply = *finding.reply;
  if (reply.kind_case == WEFT__AGENT__REPLY__KIND_DEPARTURE)
    return addresses_.announce_departure(reply.departure->rank);
  const Weft__Agent__Address& found = *reply.address;
  addresses_.publish(found.epoch, found.rank, ipc::view_of(found.address), found.host);
}

}  // namespace weft::launch
