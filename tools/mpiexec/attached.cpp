#include "tools/mpiexec/attached.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <numeric>

#include "tools/mpiexec/head.hpp"
#include "tools/mpiexec/members/server.hpp"
#include "tools/mpiexec/processes/open_files.hpp"
#include "tools/mpiexec/tree/reception.hpp"

namespace weft::launch {
namespace {

void print(const std::string& text) {
  if (!text.empty()) std::fprintf(stderr, "weft: %s\n", text.c_str());
}

class AttachedAgent {
 public:
  AttachedAgent(EventLoop& loop, Tree& tree, Attachment attachment)
      : loop_(loop), tree_(tree), attachment_(std::move(attachment)), hosts_(attachment_.blocks) {
    tree_.place(attachment_.host, {hosts_.node_count()});
    tree_.lost = [this](int neighbour, const std::string& cause) { lose(neighbour, cause); };
    tree_.on<Weft__Tree__Start>(weft__tree__start__descriptor,
                                [this](const auto& shape, int) { start(JobShape::from(shape)); });
    tree_.on<Weft__Tree__Directive>(weft__tree__directive__descriptor,
                                    [this](const auto& directive, int) { obey(directive); });
  }

  void run() {
    raise_open_files();
    for (const int child : tree_.shape().children_of(tree_.self())) {
      if (!reception_) reception_.emplace(tree_, [](int, Wire&) {});
      reception_->expect(child, attachment_.cards.at(child));
    }
    tree_.is_root() ? lead() : join_parent();
    report_arrival(tree_, 0, hardware_.mask().size());
    while (!closing_ && !(released_ && is_vacant())) loop_.run_once();
    if (server_) server_->send_signal(SIGKILL);
    release();
    // One more turn sends what the neighbours have yet to hear.
    loop_.run_until([] { return false; }, Seconds(0));
  }

 private:
  // The job's shape does not depend on the other hosts, so nothing waits for them.
  void lead() {
    head_.emplace(loop_, tree_, Verdict::Terms{.print = print, .out_of_patience = [] {}}, attachment_.command);
    JobShape& shape = head_->census.shape.emplace(JobShape{.blocks = attachment_.blocks,
                                                           .hosts = std::vector<int>(hosts_.node_count()),
                                                           .application_ends = {hosts_.size()},
                                                           .universe_size = attachment_.universe_size});
    std::iota(shape.hosts.begin(), shape.hosts.end(), 0);
    shape.broadcast(tree_);
  }

  void join_parent() {
    const int parent = tree_.shape().parent_of(tree_.self());
    std::shared_ptr<Wire> wire = tree_.gate().dial(attachment_.cards.at(parent));
    knock(*wire);
    tree_.attach(parent, std::move(wire));
  }

  void start(JobShape shape) {
    shape_ = std::move(shape);
    ranks_ = states_for(shape_->ranks_on(tree_.self()));
    server_.emplace(loop_, tree_, *shape_, std::move(attachment_.listener),
                    Server::Host{.ranks = ranks_,
                                 .hardware = hardware_,
                                 .crowded = [crowded = !hardware_.runs_at_once(ranks_.size())] { return crowded; },
                                 .changed = [this] { report_occupancy(tree_, false, server_->has_lodgers()); }});
  }

  bool is_vacant() const {
    return server_ && !server_->has_lodgers() && std::ranges::all_of(ranks_, &RankState::ended);
  }

  void obey(const Weft__Tree__Directive& directive) {
    switch (directive.kind) {
      case WEFT__TREE__DIRECTIVE__KIND__SIGNAL:
        if (server_) server_->send_signal(directive.signal);
        break;
      case WEFT__TREE__DIRECTIVE__KIND__HALT:
        // The launcher closes stderr when its task ends, so the message cannot wait for that.
        if (head_) print(head_->verdict.failure().value_or(Failure{}).message);
        halted_ = true;
        break;
      case WEFT__TREE__DIRECTIVE__KIND__RELEASE: release(); break;
      default: closing_ = true;
    }
  }

  void release() {
    if (!std::exchange(released_, true)) attachment_.released();
  }

  void lose(int neighbour, const std::string& cause) {
    if (released_ && !halted_) return;
    const std::string message = fmt::format("lost the host of rank {}: {}", hosts_.first_rank(neighbour), cause);
    if (neighbour > tree_.self()) return report_failure(tree_, {exit_status::failed, message});
    // With the root gone, its first child speaks for all.
    if (tree_.self() == 1 && !halted_) print(message);
    closing_ = true;
  }

  EventLoop& loop_;
  Tree& tree_;
  Attachment attachment_;
  Distribution hosts_;
  Hardware hardware_;
  std::optional<Reception> reception_;
  std::optional<Head> head_;
  std::optional<JobShape> shape_;
  std::vector<RankState> ranks_;
  std::optional<Server> server_;
  bool released_ = false;
  bool halted_ = false;
  bool closing_ = false;
};

}  // namespace

void run_attached(EventLoop& loop, Tree& tree, Attachment attachment) {
  AttachedAgent(loop, tree, std::move(attachment)).run();
}

}  // namespace weft::launch
