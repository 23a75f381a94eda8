// The pmix plugin: asks a PMIx server about the job, and has it carry the leaders' cards.
#include <fmt/core.h>
#include <pmix.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "plugins/bootstrap/calls.hpp"
#include "plugins/bootstrap/process_mapping.hpp"

namespace weft::pmix {
namespace {

constexpr const char* card_key = "weft.card";

void require(pmix_status_t status, const char* call) {
  if (status != PMIX_SUCCESS) throw std::runtime_error(fmt::format("{} failed: {}", call, PMIx_Error_string(status)));
}

struct ReleaseValue {
  void operator()(pmix_value_t* value) const { PMIX_VALUE_RELEASE(value); }
};
using Value = std::unique_ptr<pmix_value_t, ReleaseValue>;

// What the launcher knew at the start is in this process already, so asking its server for more could only wait.
enum class Ask : bool { here, server };

class Client {
 public:
  Client(const weft_host& /*host*/, weft_launch& launch) {
    require(PMIx_Init(&self_, nullptr, 0), "PMIx_Init");
    launch.rank = static_cast<int>(self_.rank);
    launch.size = size_ = required_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    launch.leader = required_number(PMIX_RANK_WILDCARD, PMIX_LOCALLDR);
    launch.application = find_number(self_.rank, PMIX_APPNUM).value_or(-1);
    launch.universe_size = find_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE).value_or(0);
  }

  const NodeBlocks& describe() {
    const Value mapping = find(PMIX_RANK_WILDCARD, PMIX_ANL_MAP, Ask::here);
    std::optional<NodeBlocks> mapped = bootstrap::read_process_mapping(text_of(mapping), size_);
    return blocks_ = mapped ? std::move(*mapped) : ask_about_each_node();
  }

  // The fence collects nothing, so that a node fetches only the few cards that it needs.
  static void exchange(const char* card) {
    if (card != nullptr) {
      pmix_value_t value{.type = PMIX_STRING, .data = {.string = const_cast<char*>(card)}};
      require(PMIx_Put(PMIX_GLOBAL, card_key, &value), "PMIx_Put");
    }
    require(PMIx_Commit(), "PMIx_Commit");
    require(PMIx_Fence(nullptr, 0, nullptr, 0), "PMIx_Fence");
  }

  std::string look_up(int leader) const {
    std::string card = text_of(find(leader, card_key, Ask::server));
    if (card.empty()) throw std::runtime_error(fmt::format("PMIx has no card from rank {}", leader));
    return card;
  }

  static void abort(int status) { PMIx_Abort(status, "MPI_Abort", nullptr, 0); }
  static void finalize() { PMIx_Finalize(nullptr, 0); }

 private:
  // Null if there is none.
  Value find(pmix_rank_t rank, const char* key, Ask ask) const {
    pmix_proc_t process = self_;
    process.rank = rank;
    const pmix_info_t here{.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data = {.flag = ask == Ask::here}}};
    pmix_value_t* value = nullptr;
    return Value(PMIx_Get(&process, key, &here, 1, &value) == PMIX_SUCCESS ? value : nullptr);
  }

  static std::string text_of(const Value& value) {
    return value && value->type == PMIX_STRING && value->data.string != nullptr ? value->data.string : "";
  }

  // Launchers differ in the types that they give these.
  std::optional<int> find_number(pmix_rank_t rank, const char* key, Ask ask = Ask::here) const {
    const Value value = find(rank, key, ask);
    switch (value ? value->type : PMIX_UNDEF) {
      case PMIX_INT: return value->data.integer;
      case PMIX_INT32: return value->data.int32;
      case PMIX_UINT16: return value->data.uint16;
      case PMIX_UINT32: return static_cast<int>(value->data.uint32);
      case PMIX_UINT64: return static_cast<int>(value->data.uint64);
      case PMIX_PROC_RANK: return static_cast<int>(value->data.rank);
      default: return std::nullopt;
    }
  }

  int required_number(pmix_rank_t rank, const char* key) const {
    if (const std::optional<int> number = find_number(rank, key, Ask::server)) return *number;
    throw std::runtime_error(fmt::format("the launcher does not tell {}", key));
  }

  // Not every launcher tells the node of a rank elsewhere, but all tell the ranks of a node.
  NodeBlocks ask_about_each_node() const {
    char* names = nullptr;
    require(PMIx_Resolve_nodes(self_.nspace, &names), "PMIx_Resolve_nodes");
    const std::unique_ptr<char, decltype(&std::free)> owned(names, std::free);
    std::vector<int> nodes(size_, -1);
    for (int node = 0; const char* name = strsep(&names, ","); ++node) {
      pmix_proc_t* peers = nullptr;
      std::size_t count = 0;
      require(PMIx_Resolve_peers(name, self_.nspace, &peers, &count), "PMIx_Resolve_peers");
      for (const pmix_proc_t& peer : std::span(peers, count)) {
        if (peer.rank < nodes.size()) nodes[peer.rank] = node;
      }
      PMIX_PROC_FREE(peers, count);
    }
    DistributionBuilder builder;
    for (const int node : nodes) {
      if (node < 0) throw std::runtime_error("the launcher does not tell where all ranks are");
      builder.add(node);
    }
    return builder.finish();
  }

  pmix_proc_t self_{};
  int size_ = 0;
  NodeBlocks blocks_;
};

}  // namespace

WEFT_PLUGIN_ENTRY(bootstrap, host) { return bootstrap::Calls<Client>::serve(host); }

}  // namespace weft::pmix
