// The pmi plugin: finds out which ranks share a node, and keeps the leaders' cards in the launcher's store.
#include <fmt/core.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>

#include "plugins/bootstrap/calls.hpp"
#include "plugins/bootstrap/pmi/dialect.hpp"
#include "plugins/bootstrap/process_mapping.hpp"

namespace weft::pmi {
namespace {

int wanted_version(const weft_host& host) {
  const auto chosen = static_cast<int>(host.setting_number(&host, "version"));
  if (chosen != 0) return chosen;
  return std::getenv("PMI_JOBID") != nullptr ? 2 : 1;
}

// Slurm gives a mapping for these too, but not the true one.
bool mapping_is_untrue() {
  const char* const distribution = std::getenv("SLURM_DISTRIBUTION");
  return distribution != nullptr && std::string_view(distribution).starts_with("arbitrary");
}

std::string key(std::string_view kind, int number) { return fmt::format("weft-{}-{}", kind, number); }

class Client {
 public:
  Client(const weft_host& host, weft_launch& launch)
      : dialect_(greet_launcher(wanted_version(host), launch)), rank_(launch.rank), size_(launch.size) {
    // Hydra gives none if it would be long.
    std::optional<NodeBlocks> mapped = bootstrap::read_process_mapping(dialect_->process_mapping().value_or(""), size_);
    blocks_ = mapped && !mapping_is_untrue() ? std::move(*mapped) : compare_host_names();
    const Distribution distribution(blocks_);
    launch.leader = distribution.first_rank(distribution.node_of(rank_));
  }

  const NodeBlocks& describe() const { return blocks_; }
  void exchange(const char* card) {
    if (card != nullptr) dialect_->put(key("card", rank_), card);
    dialect_->fence();
  }
  std::string look_up(int leader) { return dialect_->get(key("card", leader)); }
  void abort(int status) { dialect_->abort(status); }
  void finalize() { dialect_->finalize(); }

 private:
  // Only rank 0 reads every rank's name. The others read the blocks that it makes of them.
  NodeBlocks compare_host_names() {
    utsname host{};
    uname(&host);
    dialect_->put(key("host", rank_), std::to_string(std::hash<std::string_view>{}(host.nodename) >> 1));
    dialect_->fence();
    if (rank_ == 0) {
      DistributionBuilder builder;
      for (int rank = 0; rank < size_; ++rank) builder.add(std::stoll(dialect_->get(key("host", rank))));
      for (const weft_node_block& block : builder.finish()) {
        dialect_->put(key("block", block.first_rank),
                      fmt::format("{},{},{},{}", block.ranks, block.first_node, block.nodes, block.ranks_each));
      }
    }
    dialect_->fence();
    DistributionBuilder builder;
    for (int rank = 0; rank < size_;) {
      weft_node_block block{};
      const std::string text = dialect_->get(key("block", rank));
      if (std::sscanf(text.c_str(), "%d,%d,%d,%d", &block.ranks, &block.first_node, &block.nodes, &block.ranks_each) !=
          4) {
        throw std::runtime_error("the launcher has garbled a value: " + text);
      }
      builder.deal(block.first_node, block.nodes, block.ranks_each, block.ranks);
      rank += block.ranks;
    }
    return builder.finish();
  }

  std::unique_ptr<Dialect> dialect_;
  int rank_;
  int size_;
  NodeBlocks blocks_;
};

}  // namespace

WEFT_PLUGIN_ENTRY(bootstrap, host) { return bootstrap::Calls<Client>::serve(host); }

}  // namespace weft::pmi
