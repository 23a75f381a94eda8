#include "tools/mpiexec/tree/tree.hpp"

#include <algorithm>
#include <utility>

namespace weft::launch {

std::vector<int> TreeShape::children_of(int host) const {
  std::vector<int> children;
  const long first = long{host} * width + 1;
  for (long child = first; child < std::min<long>(first + width, hosts); ++child) children.push_back(child);
  return children;
}

int TreeShape::next_hop(int from, int to) const {
  for (; to > from; to = parent_of(to)) {
    if (parent_of(to) == from) return to;
  }
  return parent_of(from);
}

void Tree::place(int self, TreeShape shape) {
  self_ = self;
  shape_ = shape;
}

Gate& Tree::gate() { return gate_ ? *gate_ : gate_.emplace(loop_, settings_); }

void Tree::attach(int neighbour, std::shared_ptr<Wire> wire) {
  wire->listen({.heard = [this](const Parcel& parcel) { route(parcel); },
                .broken =
                    [this, neighbour](const std::string& cause) {
                      detach(neighbour);
                      lost(neighbour, cause);
                    }});
  Neighbour& entry = neighbours_[neighbour];
  for (const Parcel& parcel : std::exchange(entry.waiting, {})) wire->send(parcel);
  entry.wire = std::move(wire);
}

void Tree::detach(int neighbour) { neighbours_[neighbour] = {.gone = true}; }

bool Tree::is_attached(int neighbour) const {
  const auto entry = neighbours_.find(neighbour);
  return entry != neighbours_.end() && entry->second.wire;
}

bool Tree::has_attached_children() const {
  return std::ranges::any_of(neighbours_,
                             [this](const auto& entry) { return entry.first > self_ && entry.second.wire; });
}

// All children have a broadcast in their wires before anything that it causes can come back.
void Tree::route(const Parcel& parcel) {
  if (parcel.to == everyone) {
    for (const int child : shape_.children_of(self_)) pass(child, parcel);
  } else if (parcel.to != self_) {
    return pass(shape_.next_hop(self_, parcel.to), parcel);
  }
  dispatch(parcel, parcel.from);
}

void Tree::pass(int neighbour, const Parcel& parcel) {
  Neighbour& entry = neighbours_[neighbour];
  if (entry.wire) {
    entry.wire->send(parcel);
  } else if (!entry.gone) {
    entry.waiting.push_back(parcel);
  }
}

}  // namespace weft::launch
