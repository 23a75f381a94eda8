// mpiexec starts a job and sees it to its end. On the job's other hosts it is run again, as their agent.
#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "tools/mpiexec/agent.hpp"
#include "tools/mpiexec/plan/allocation.hpp"
#include "tools/mpiexec/plan/settings.hpp"

namespace weft::launch {
namespace {

// Otherwise a pipe or socket could get the number of a stream that mpiexec was started without.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) require(open("/dev/null", O_RDWR) == stream, "open /dev/null");
  }
}

TreeShape shape_for(const Briefing& briefing, const Options& options) {
  const std::string flat = options.foreign({"OMPI_MCA_plm_rsh_no_tree_spawn", "PRTE_MCA_plm_ssh_no_tree_spawn"});
  const int usual = flat == "1" || flat == "true" ? INT_MAX : TreeShape::usual_width;
  return {static_cast<int>(briefing.hosts.size()), options.tree_width.value_or(usual)};
}

int run_root(const Options& options, std::vector<std::string> arguments) {
  const Mapping mapping(options, find_hosts(options));
  fork_agent();
  check_settings(options);
  Briefing briefing{.hosts = mapping.hosts(), .arguments = std::move(arguments), .wants_seats = mapping.wants_seats()};
  EventLoop loop;
  Tree tree(loop, options.gate);
  tree.place(Tree::root, shape_for(briefing, options));
  return Agent(loop, tree, options, std::move(briefing), &mapping).run();
}

// The answer is a Briefing or a Redirection. What follows it stays in the wire.
ipc::Unpacked<Weft__Tree__Parcel> ask_for_place(EventLoop& loop, Wire& wire) {
  ipc::Unpacked<Weft__Tree__Parcel> answer;
  knock(wire);
  wire.listen({.heard =
                   [&](const Parcel& parcel) {
                     answer = parcel.open();
                     wire.listen({});
                   },
               .broken = [](const std::string&) { throw Failure{exit_status::failed, "the job has ended"}; }});
  while (!answer) loop.run_once();
  return answer;
}

int run_other(const Options& own) {
  fork_agent();
  EventLoop loop;
  Tree tree(loop, own.gate);
  announce(tree.gate().card());
  for (std::string text = own.parent;;) {
    const std::optional<Card> card = Card::parse(text);
    if (!card) reject_usage("\"{}\" is not the card of an agent", text);
    std::shared_ptr<Wire> wire = tree.gate().dial(*card);
    const auto answer = ask_for_place(loop, *wire);
    if (answer->kind_case == WEFT__TREE__PARCEL__KIND_REDIRECTION) {
      text = answer->redirection->card;
      continue;
    }
    Briefing briefing = Briefing::from(*answer->briefing);
    briefing.adopt_surroundings();
    const Options options = parse_options(briefing.arguments);
    tree.place(briefing.host, shape_for(briefing, options));
    tree.attach(tree.shape().parent_of(briefing.host), std::move(wire));
    return Agent(loop, tree, options, std::move(briefing)).run();
  }
}

int launch(std::vector<std::string> arguments) {
  fill_closed_streams();
  const Options options = parse_options(arguments);
  if (!options.answer.empty()) return std::fputs(options.answer.c_str(), stdout) < 0;
  return options.parent.empty() ? run_root(options, std::move(arguments)) : run_other(options);
}

}  // namespace
}  // namespace weft::launch

int main(int count, char** arguments) {
  try {
    return weft::launch::launch({arguments + 1, arguments + count});
  } catch (const weft::launch::Failure& failure) {
    std::fputs(failure.line().c_str(), stderr);
    return failure.status;
  }
}
