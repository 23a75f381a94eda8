#include "kernel/control/direct_launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "ipc/blocked_signals.hpp"
#include "kernel/control/ancestry.hpp"
#include "kernel/control/own_agent.hpp"
#include "kernel/control/program_output.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/host.hpp"

namespace weft {
namespace {

// Whoever takes it makes the last call.
constinit std::atomic<const weft_bootstrap_calls*> open_calls = nullptr;
constinit pid_t opener = 0;

const weft_bootstrap_calls* take_open_calls() {
  return open_calls != nullptr && getpid() == opener ? open_calls.exchange(nullptr) : nullptr;
}

Result<> check(int outcome) {
  if (outcome == 0) return {};
  return fail(MPI_ERR_OTHER, "{}", take_plugin_explanation());
}

// A leader publishes it as "FOR_RANKS@FOR_AGENTS".
struct Whereabouts {
  std::string for_ranks;
  std::string for_agents;
};

class Meeting {
 public:
  Meeting(const weft_bootstrap_calls& calls, const weft_launch& launch) : calls_(calls), launch_(launch) {}

  // Gives the address of this node's agent.
  Result<std::string> attend(pid_t launcher) const {
    if (launch_.rank == launch_.leader) return lead(launcher);
    WEFT_TRY(check(calls_.exchange(nullptr)));
    return WEFT_TRY(look_up(launch_.leader)).for_ranks;
  }

 private:
  Result<std::string> lead(pid_t launcher) const {
    const NodeBlocks hosts = WEFT_TRY(read_hosts());
    OwnAgent agent = WEFT_TRY(OwnAgent::start(launch_, Distribution(hosts), launcher));
    WEFT_TRY(check(calls_.exchange((agent.address + '@' + agent.card).c_str())));
    for (const int neighbour : agent.neighbours) {
      const Whereabouts found = WEFT_TRY(look_up(neighbour));
      WEFT_TRY(agent.tell_card(found.for_agents));
    }
    if (!agent.neighbours.empty()) agent.outlast();
    return agent.address;
  }

  // Made anew, so that a plugin's mistake shows here and not in an agent.
  Result<NodeBlocks> read_hosts() const {
    const weft_node_block* blocks = nullptr;
    std::int32_t count = 0;
    WEFT_TRY(check(calls_.describe(&blocks, &count)));
    DistributionBuilder builder;
    int placed = 0;
    for (const weft_node_block& block : std::span(blocks, count)) {
      if (std::min({block.ranks, block.nodes, block.ranks_each}) < 1 || block.ranks > launch_.size - placed) break;
      builder.deal(block.first_node, block.nodes, block.ranks_each, block.ranks);
      placed += block.ranks;
    }
    NodeBlocks hosts = builder.finish();
    const Distribution distribution(hosts);
    if (placed == launch_.size && distribution.first_rank(distribution.node_of(launch_.rank)) == launch_.rank)
      return hosts;
    return fail(MPI_ERR_OTHER, "its placement does not have {} ranks, with rank {} the first of a node", launch_.size,
                launch_.rank);
  }

  Result<Whereabouts> look_up(int leader) const {
    std::array<char, WEFT_CARD_SIZE> card{};
    WEFT_TRY(check(calls_.look_up(leader, card.data())));
    const std::vector<std::string_view> parts = split(card.data(), '@');
    if (parts.size() != 2) return fail(MPI_ERR_OTHER, "the card of rank {} has come garbled: {}", leader, card.data());
    return Whereabouts{std::string(parts[0]), std::string(parts[1])};
  }

  const weft_bootstrap_calls& calls_;
  const weft_launch& launch_;
};

Result<const weft_bootstrap_calls*> open(const std::string& request, weft_launch& launch) {
  // The threads of a launcher's library must not get the program's signals.
  const ipc::BlockedSignals blocked;
  const auto* const calls = static_cast<const weft_bootstrap_calls*>(WEFT_TRY(open_plugin("bootstrap", request)).calls);
  WEFT_TRY(check(calls->open(&launch)));
  return calls;
}

Result<Launcher> meet(const weft_bootstrap_calls& calls, weft_launch launch, pid_t launcher_process) {
  opener = getpid();
  open_calls = &calls;
  if (launch.universe_size < launch.size) launch.universe_size = launch.size;
  Launcher launcher{
      .rank = Rank{launch.rank},
      .direct = Launcher::Direct{std::max(launch.application, 0), launch.universe_size, launcher_process}};
  if (launch.size == 1) {
    // It may be one of many in a shell that the launcher has started, and which its abort must not end.
    close_bootstrap();
    return launcher;
  }
  Result<std::string> address = Meeting(calls, launch).attend(launcher_process);
  if (!address) return fail(MPI_ERR_OTHER, "rank {} cannot join its launcher's job: {}", launch.rank, last_failure());
  launcher.address = address.take();
  return launcher;
}

}  // namespace

Result<std::optional<Launcher>> launch_directly(std::string& reasons) {
  const std::string_view chosen = settings().bootstrap;
  const auto is_set = [](const std::string& variable) { return std::getenv(variable.c_str()) != nullptr; };
  std::string_view tried;
  for (const Plugin& plugin : installed_plugins()) {
    if (plugin.kind != "bootstrap" || plugin.name == tried || std::ranges::none_of(plugin.launcher_variables, is_set)) {
      continue;
    }
    tried = plugin.name;
    if (!chosen.empty() && chosen.substr(0, chosen.find('@')) != plugin.name) {
      reasons += fmt::format("; {}: the setting bootstrap allows only {}", plugin.name, chosen);
      continue;
    }
    const Ancestry ancestry = trace_ancestry(plugin.launcher_variables);
    if (ancestry.only_heir) return std::optional(Launcher{});
    weft_launch launch{};
    Result<const weft_bootstrap_calls*> calls = open(std::string(chosen.empty() ? tried : chosen), launch);
    if (calls) return std::optional(WEFT_TRY(meet(**calls, launch, ancestry.launcher)));
    reasons += fmt::format("; {}: {}", plugin.name, last_failure());
  }
  return std::optional<Launcher>{};
}

void close_bootstrap() {
  if (const weft_bootstrap_calls* calls = take_open_calls()) calls->close();
}

void abort_through_launcher(int status) {
  const weft_bootstrap_calls* const calls = take_open_calls();
  if (calls == nullptr) return;
  // A launcher that ends a job does not read what is still in its pipes.
  wait_for_output_to_be_read();
  calls->abort(status);
}

}  // namespace weft
