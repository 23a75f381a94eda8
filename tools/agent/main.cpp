// weft-agent serves a host whose ranks another launcher has started. The host's first rank starts it, and hands it what
// schemas/handover.proto says. All signals stay blocked: a launcher sends those for the program to this process too.
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "ipc/message.hpp"
#include "ipc/sidecar_segment.hpp"
#include "ipc/system_file.hpp"
#include "schemas/handover.pb-c.h"
#include "tools/mpiexec/attached.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/members/listener.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr int handover_socket = ipc::sidecar_socket;  // where every helper finds its own

// Whoever reads the rank's output, or any other pipe of the program, waits until all its writers have closed it.
void drop_inherited_files() {
  closefrom(handover_socket + 1);
  const int nothing = open("/dev/null", O_RDWR);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) dup2(nothing, STDERR_FILENO);
  if (nothing > handover_socket) close(nothing);
}

// The rank may be bound to one core, but whether the host is crowded depends on all that the launcher can give out.
void widen_cpu_mask(pid_t launcher) {
  constexpr std::size_t sets = 64;  // room for 65,536 CPUs
  std::vector<cpu_set_t> own(sets);
  std::vector<cpu_set_t> launchers(sets);
  const std::size_t size = sets * sizeof(cpu_set_t);
  if (sched_getaffinity(0, size, own.data()) != 0) return;
  // A launcher that is out of sight is the first process of a container, or is outside it.
  sched_getaffinity(launcher != 0 ? launcher : 1, size, launchers.data());
  CPU_OR_S(size, own.data(), own.data(), launchers.data());
  sched_setaffinity(0, size, own.data());
}

NodeBlocks read_blocks(int file) {
  struct stat status{};
  require(fstat(file, &status) == 0, "receive the job's placement");
  NodeBlocks blocks(status.st_size / sizeof(weft_node_block));
  require(pread(file, blocks.data(), status.st_size, 0) == status.st_size, "read the job's placement");
  return blocks;
}

std::vector<std::string> command_of(pid_t process) {
  std::string words = ipc::read_system_file(fmt::format("/proc/{}/cmdline", process));
  if (words.ends_with('\0')) words.pop_back();
  return split(words, '\0');
}

std::vector<int> neighbours_of(int host, const TreeShape& shape) {
  std::vector<int> neighbours = shape.children_of(host);
  if (host != Tree::root) neighbours.push_back(shape.parent_of(host));
  return neighbours;
}

class Handover {
 public:
  void run() {
    const ipc::Packet packet = ipc::receive_packet(rank_.get(), ipc::Wait::yes);
    const auto terms = ipc::unpack(packet, weft__handover__terms__unpack);
    if (!terms) throw Failure{exit_status::bad_usage, "weft-agent is only started by a rank, under another launcher"};
    widen_cpu_mask(terms->launcher);
    const std::string address = draw_agent_address(terms->pid);
    Attachment attachment{.blocks = read_blocks(packet.attachment.get()),
                          .listener = open_listener(address),
                          .command = command_of(terms->pid),
                          .universe_size = terms->universe_size,
                          .released = [this] { rank_.reset(); }};
    attachment.host = Distribution(attachment.blocks).node_of(terms->rank);

    EventLoop loop;
    Tree tree(loop, GateSettings::from_environment());
    // Otherwise this agent could wait for ever for a rank that was killed before it had joined.
    const ipc::Descriptor launcher(static_cast<int>(syscall(SYS_pidfd_open, terms->launcher, 0)));
    if (launcher) loop.watch(launcher.get(), [] { throw Failure{exit_status::failed}; });
    exchange_cards(tree, address, attachment);
    run_attached(loop, tree, std::move(attachment));
  }

  // The rank waits for the introduction, and after that no longer listens.
  void report(const Failure& failure) {
    if (failure.message.empty()) return;
    Weft__Handover__Introduction refusal = WEFT__HANDOVER__INTRODUCTION__INIT;
    refusal.failure = ipc::text_field(failure.message);
    if (introduced_ || !introduce(refusal)) std::fprintf(stderr, "weft: %s\n", failure.message.c_str());
  }

 private:
  bool introduce(const Weft__Handover__Introduction& introduction) {
    introduced_ = true;
    return ipc::send_packet(rank_.get(), ipc::pack(introduction.base));
  }

  void exchange_cards(Tree& tree, const std::string& address, Attachment& attachment) {
    const Distribution hosts(attachment.blocks);
    const std::vector<int> neighbours = neighbours_of(attachment.host, {hosts.node_count()});
    std::vector<int> leaders;
    leaders.reserve(neighbours.size());
    for (const int neighbour : neighbours) leaders.push_back(hosts.first_rank(neighbour));
    const std::string card = neighbours.empty() ? "" : tree.gate().card().text();

    Weft__Handover__Introduction introduction = WEFT__HANDOVER__INTRODUCTION__INIT;
    introduction.address = ipc::text_field(address);
    introduction.card = ipc::text_field(card);
    introduction.neighbours = leaders.data();
    introduction.n_neighbours = leaders.size();
    introduce(introduction);

    for (const int neighbour : neighbours) {
      const auto heard =
          ipc::unpack(ipc::receive_packet(rank_.get(), ipc::Wait::yes), weft__handover__neighbour__unpack);
      // The rank has given up, and says why.
      if (!heard) throw Failure{exit_status::failed};
      const std::optional<Card> found = Card::parse(heard->card);
      if (!found) throw Failure{exit_status::failed, fmt::format("\"{}\" is not the card of an agent", heard->card)};
      attachment.cards[neighbour] = *found;
    }
  }

  ipc::Descriptor rank_{handover_socket};
  bool introduced_ = false;
};

}  // namespace
}  // namespace weft::launch

int main() {
  // A launcher kills a failed rank's whole process group, but the agent has yet to tell the others which rank it was.
  setsid();
  weft::launch::drop_inherited_files();
  weft::launch::Handover handover;
  try {
    handover.run();
  } catch (const weft::launch::Failure& failure) {
    handover.report(failure);
    return failure.status;
  }
}
