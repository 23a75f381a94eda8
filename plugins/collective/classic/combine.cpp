// The ways to combine vectors. All but the last two walk the tree that schemas/collective.h defines, and differ only in
// which rank computes which elements of which of its nodes.
#include <array>
#include <bit>
#include <ranges>

#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

// The first level of the tree, which leaves a power of two of positions. One member of each pair rests after it.
class Planner::Fold {
 public:
  Fold(const Party& party, int root)
      : party_(party),
        width_(static_cast<int>(std::bit_floor(static_cast<unsigned>(party.size)))),
        pairs_(party.size - width_),
        stays_(root % 2) {}

  int width() const { return width_; }
  int position(int member) const { return member < 2 * pairs_ ? member / 2 : member - pairs_; }
  int member(int position) const { return position < pairs_ ? 2 * position + stays_ : position + pairs_; }
  int peer(int position) const { return party_.peer(member(position)); }
  int here() const { return position(party_.me); }
  bool rests() const { return member(here()) != party_.me; }

  // Gives where the operand of this position is.
  Range enter(Planner& planner, Range mine, Range result) const {
    if (!paired()) return mine;
    if (rests()) {
      planner.draft_.send(mate(), mine);
    } else {
      planner.absorb(mate(), stays_ == 1, mine, result);
    }
    return result;
  }

  void leave(Planner& planner, Range result) const {
    if (rests()) return planner.draft_.receive(mate(), result);
    if (paired()) planner.draft_.send(mate(), result);
  }

  // The elements that `position` is left with once they have been halved for each bit below `bit`.
  static Part part(Bytes length, Bytes element, int position, int bit) {
    Part part{0, length};
    for (int lower = 1; lower < bit; lower *= 2) {
      const Bytes half = part.length / element / 2 * element;
      part = (position & lower) != 0 ? Part{part.offset + half, part.length - half} : Part{part.offset, half};
    }
    return part;
  }

  // Recursive halving, nearest partner first as the tree demands. Leaves this position's part of `result` complete.
  void halve(Planner& planner, Range mine, Range result) const {
    Range value = enter(planner, mine, result);
    for (int bit = 1; !rests() && bit < width_; bit *= 2) {
      const int partner = here() ^ bit;
      const Part kept = part(mine.length, planner.element_, here(), 2 * bit);
      planner.draft_.send(peer(partner), value[part(mine.length, planner.element_, partner, 2 * bit)]);
      planner.absorb(peer(partner), partner < here(), value[kept], result[kept]);
      value = result;
    }
  }

 private:
  bool paired() const { return party_.me < 2 * pairs_; }
  int mate() const { return party_.peer(party_.me ^ 1); }

  const Party& party_;
  int width_;
  int pairs_;
  int stays_;
};

// Short operands each get room of their own, so that all can be received at once.
void Planner::absorb(int peer, bool peer_is_left, Range mine, Range result) {
  const bool is_short = mine.length <= limits(group_).short_vector;
  const Range theirs = !result.overlaps(mine) ? result
                       : is_short             ? draft_.scratch(mine.length)
                                              : draft_.spare(mine.length);
  draft_.receive(peer, theirs);
  draft_.combine(result, peer_is_left ? theirs : mine, peer_is_left ? mine : theirs);
}

// Receives every other member's operand, and computes the whole tree here.
void Planner::absorb_all(const Party& party, Range mine, Range result) {
  const Draft::Scope scope(draft_);
  const int last_other = party.me == party.size - 1 ? party.size - 2 : party.size - 1;
  std::vector<Range> operands(party.size, mine);
  for (int distance = 1; distance < party.size; ++distance) {
    const int member = party.before(distance);
    operands[member] = member == last_other && !result.overlaps(mine) ? result : draft_.scratch(mine.length);
    draft_.receive(party.peer(member), operands[member]);
  }
  while (operands.size() > 1) {
    const std::size_t pairs = operands.size() - std::bit_floor(operands.size() - 1);
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const Range left = operands[2 * pair];
      const Range right = operands[2 * pair + 1];
      operands[pair] = operands.size() == 2 ? result : right == mine ? left : right;
      draft_.combine(operands[pair], left, right);
    }
    operands.erase(operands.begin() + pairs, operands.begin() + 2 * pairs);
  }
}

void Planner::reduce_by_tree(const Party& party, int root, Range mine, Range result) {
  const Fold fold(party, root);
  Range value = fold.enter(*this, mine, result);
  for (int bit = 1; !fold.rests() && bit < fold.width(); bit *= 2) {
    const int partner = fold.here() ^ bit;
    if (((fold.here() ^ fold.position(root)) & bit) != 0) return draft_.send(fold.peer(partner), value);
    absorb(fold.peer(partner), partner < fold.here(), value, result);
    value = result;
  }
}

void Planner::allreduce_by_doubling(const Party& party, Range mine, Range result) {
  const Fold fold(party, 0);
  Range value = fold.enter(*this, mine, result);
  for (int bit = 1; !fold.rests() && bit < fold.width(); bit *= 2) {
    const int partner = fold.here() ^ bit;
    draft_.send(fold.peer(partner), value);
    absorb(fold.peer(partner), partner < fold.here(), value, result);
    value = result;
  }
  fold.leave(*this, result);
}

// Rabenseifner's algorithm: halve, and retrace the steps to collect the parts, at the root or, if WEFT_NOBODY, at all.
void Planner::reduce_by_halving(const Party& party, int root, Range mine, Range result) {
  const bool to_all = root == WEFT_NOBODY;
  const Fold fold(party, to_all ? 0 : root);
  fold.halve(*this, mine, result);
  for (int bit = fold.width() / 2; !fold.rests() && bit > 0; bit /= 2) {
    const int partner = fold.here() ^ bit;
    const bool leaves = !to_all && ((fold.here() ^ fold.position(root)) & bit) != 0;
    if (to_all || leaves)
      draft_.send(fold.peer(partner), result[Fold::part(mine.length, element_, fold.here(), 2 * bit)]);
    if (leaves) return;
    draft_.receive(fold.peer(partner), result[Fold::part(mine.length, element_, partner, 2 * bit)]);
  }
  if (to_all) fold.leave(*this, result);
}

// Reduces the same `part` of every block, as far as each block reaches.
void Planner::reduce_scatter_directly(const Party& party, const Blocks& mine, Part part, Range result) {
  for (int distance = 1; distance < party.size; ++distance) {
    const Range piece = mine[party.after(distance)].clipped(part);
    if (piece.length > 0) draft_.send(party.peer(party.after(distance)), piece);
  }
  if (result.clipped(part).length > 0) absorb_all(party, mine[party.me].clipped(part), result.clipped(part));
}

// The parts that halving leaves have nothing to do with the shares, so each is then sent to those that it overlaps.
void Planner::reduce_scatter_by_halving(const Party& party, const Blocks& mine, Range result) {
  const Fold fold(party, 0);
  const Range sums = draft_.scratch(mine.total());
  fold.halve(*this, mine.whole(), sums);

  const auto common = [&](int position, int member) {
    const Part held = Fold::part(mine.total(), element_, position, fold.width());
    const Part share = mine.part(member);
    const Bytes start = std::max(held.offset, share.offset);
    return Part{start, std::min(held.end(), share.end()) - start};
  };
  for (int member = 0; !fold.rests() && member < party.size; ++member) {
    const Part part = common(fold.here(), member);
    if (part.length > 0 && member != party.me) draft_.send(party.peer(member), sums[part]);
  }
  for (int position = 0; position < fold.width(); ++position) {
    const Part part = common(position, party.me);
    if (part.length <= 0) continue;
    const Range to = result[{part.offset - mine.part(party.me).offset, part.length}];
    if (fold.member(position) == party.me) {
      draft_.copy(to, sums[part]);
    } else {
      draft_.receive(fold.peer(position), to);
    }
  }
}

// Operands are taken as they come, so their order changes with the root.
void Planner::reduce_by_wide_tree(const Party& party, int root, Range mine, Range result) {
  const Tree tree = Tree::k_nomial(party, root, radix(party));
  Range value = mine;
  for (const Tree::Child& child : std::views::reverse(tree.children)) {
    absorb(child.peer, true, value, result);
    value = result;
  }
  if (!tree.is_root) draft_.send(tree.parent, value);
}

// Each block starts at the member after its owner and gathers an operand at each hop, so operands change their order.
void Planner::reduce_scatter_by_ring(const Party& party, const Blocks& mine, Part part, Range result) {
  // One is being sent, one combined and one received.
  const std::array rooms{draft_.scratch(part.length), draft_.scratch(part.length), draft_.scratch(part.length)};
  Range value = mine[party.before(1)].clipped(part);
  for (int round = 1; round < party.size; ++round) {
    draft_.send(party.peer(party.after(1)), value);
    const Range operand = mine[party.before(round + 1)].clipped(part);
    value = round + 1 == party.size ? result.clipped(part) : rooms[round % rooms.size()][{0, operand.length}];
    absorb(party.peer(party.before(1)), true, operand, value);
    draft_.throttle();
  }
}

}  // namespace weft::classic
