#include "tools/mpiexec/hangs/wait_graph.hpp"

#include <algorithm>

namespace weft::launch {
namespace {

// Not recursive, since a path may pass every rank.
std::vector<int> find_cycle(const std::vector<std::vector<int>>& edges) {
  enum class Visit : std::uint8_t { none, open, closed };
  std::vector<Visit> visits(edges.size());
  std::vector<std::size_t> followed(edges.size());
  std::vector<int> path;
  for (int start = 0; start < std::ssize(edges); ++start) {
    if (visits[start] == Visit::none) path.push_back(start);
    while (!path.empty()) {
      const int node = path.back();
      visits[node] = Visit::open;
      if (followed[node] == edges[node].size()) {
        visits[node] = Visit::closed;
        path.pop_back();
        continue;
      }
      const int next = edges[node][followed[node]++];
      if (visits[next] == Visit::open) return {std::ranges::find(path, next), path.end()};
      if (visits[next] == Visit::none) path.push_back(next);
    }
  }
  return {};
}

}  // namespace

int WaitGraph::add_group(Kind kind, std::vector<int> ranks) {
  const bool free = kind == Kind::all_of && ranks.empty();
  nodes_.push_back({kind, free, std::move(ranks)});
  return static_cast<int>(nodes_.size()) - 1;
}

std::vector<bool> WaitGraph::stuck() const {
  std::vector<std::vector<int>> outputs(nodes_.size());
  std::vector<std::size_t> lacking(nodes_.size());
  std::vector<int> freed;
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    const auto& [kind, free, inputs] = nodes_[node];
    for (const int input : inputs) outputs[input].push_back(node);
    lacking[node] = free ? 0 : kind == Kind::all_of ? inputs.size() : 1;
    if (free) freed.push_back(node);
  }
  for (std::size_t next = 0; next < freed.size(); ++next) {
    for (const int output : outputs[freed[next]]) {
      if (lacking[output] == 0) continue;
      if (--lacking[output] == 0) freed.push_back(output);
    }
  }
  return {lacking.begin(), lacking.end()};
}

// A wildcard stands for one of its ranks, other than the one that waits.
std::vector<std::vector<int>> WaitGraph::edges(const std::vector<bool>& stuck, bool with_wildcards) const {
  std::vector<std::vector<int>> waiting(nodes_.size());  // the inputs of each that are stuck in a wait
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    if (!stuck[node] || nodes_[node].kind == Kind::unknown) continue;
    std::ranges::copy_if(nodes_[node].inputs, std::back_inserter(waiting[node]),
                         [&](int input) { return stuck[input] && !nodes_[input].inputs.empty(); });
  }
  std::vector<std::vector<int>> edges(nodes_.size());
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    if (nodes_[node].kind == Kind::one_of) continue;
    for (const int input : waiting[node]) {
      if (nodes_[input].kind != Kind::one_of) {
        edges[node].push_back(input);
      } else if (with_wildcards) {
        const auto other = std::ranges::find_if(waiting[input], [&](int rank) { return rank != node; });
        if (other != waiting[input].end()) edges[node].push_back(*other);
      }
    }
  }
  return edges;
}

std::vector<int> WaitGraph::cycle() const {
  const std::vector<bool> stuck_nodes = stuck();
  std::vector<int> found = find_cycle(edges(stuck_nodes, false));
  if (found.empty()) found = find_cycle(edges(stuck_nodes, true));
  std::erase_if(found, [&](int node) { return nodes_[node].kind != Kind::rank; });
  std::ranges::rotate(found, std::ranges::min_element(found));
  return found;
}

}  // namespace weft::launch
