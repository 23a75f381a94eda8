#include "plugins/collective/classic/party.hpp"

#include <algorithm>

namespace weft::classic {

Party Party::slice(int first, int count, int stride) const {
  const bool within = me >= first && (me - first) % stride == 0 && (me - first) / stride < count;
  return {count, within ? (me - first) / stride : -1, spans_nodes,
          [this, first, stride](int member) { return peer(first + member * stride); }};
}

Tree Tree::k_nomial(const Party& party, int root, int radix) {
  const std::int64_t place = party.before(root);
  std::int64_t span = 1;
  while (span < party.size && place % (span * radix) == 0) span *= radix;
  Tree tree{.is_root = place == 0, .extent = static_cast<int>(std::min(span, party.size - place))};
  if (!tree.is_root) tree.parent = party.peer(party.before(place % (span * radix)));
  for (span /= radix; span > 0; span /= radix) {
    for (auto distance = std::min<std::int64_t>((tree.extent - 1) / span, radix - 1) * span; distance > 0;
         distance -= span) {
      tree.children.push_back({party.peer(party.after(distance)), static_cast<int>(distance),
                               static_cast<int>(std::min(span, tree.extent - distance))});
    }
  }
  return tree;
}

Tree Tree::pipeline(const Party& party, int root, int fanout) {
  const std::int64_t place = party.before(root);
  const auto peer_at = [&](std::int64_t other) { return party.peer(static_cast<int>((root + other) % party.size)); };
  Tree tree{.is_root = place == 0};
  if (!tree.is_root) tree.parent = peer_at((place - 1) / fanout);
  for (std::int64_t child = place * fanout + 1; child <= (place + 1) * fanout && child < party.size; ++child) {
    tree.children.push_back({peer_at(child), 0, 0});
  }
  return tree;
}

}  // namespace weft::classic
