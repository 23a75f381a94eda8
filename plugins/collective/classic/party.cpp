#include "plugins/collective/classic/party.hpp"

#include <algorithm>

namespace weft::classic {

Tiers::Tiers(const Party& group, const std::int32_t* nodes, int root) : root_node(nodes[root]) {
  const int here = nodes[group.me];
  for (int member = 0; member < group.size; ++member) {
    if (nodes[member] == leaders.size) {
      leaders.members.push_back(group.peer(nodes[member] == root_node ? root : member));
      ++leaders.size;
    }
    if (nodes[member] != here) continue;
    if (member == group.me) node.me = node.size;
    if (member == root) leader = node.size;
    node.members.push_back(group.peer(member));
    ++node.size;
  }
  leaders.me = node.me == leader ? here : -1;
}

Tree::Tree(const Party& party, int root, int radix) {
  const std::int64_t place = party.before(root);
  std::int64_t span = 1;
  while (span < party.size && place % (span * radix) == 0) span *= radix;
  is_root = place == 0;
  if (!is_root) parent = party.peer(party.before(place % (span * radix)));
  extent = static_cast<int>(std::min(span, party.size - place));
  for (span /= radix; span > 0; span /= radix) {
    for (std::int64_t distance = span * (radix - 1); distance > 0; distance -= span) {
      if (distance >= extent) continue;
      children.push_back({party.peer(party.after(distance)), static_cast<int>(distance),
                          static_cast<int>(std::min(span, extent - distance))});
    }
  }
}

}  // namespace weft::classic
