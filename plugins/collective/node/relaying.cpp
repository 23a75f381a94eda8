#include "plugins/collective/node/relaying.hpp"

#include "ipc/copy.hpp"

namespace weft::node {
namespace {

// A core has about this many misses in flight at once.
constexpr int radix = 16;

}  // namespace

// Where ranks take turns on the cores each level costs a round of turns, so there is only one.
void Relaying::grow() {
  const Board& board = task_.board;
  std::vector<Seat> seats(board.size());
  for (int rank = 0; rank < board.size() && !tuning_.crowded; ++rank) seats[rank] = board.arena().desk(rank).seat;
  branch_ = find_branch(board.rank(), seats, tuning_.crowded ? board.size() : radix);
  formula_ = Formula(branch_.terms);
  operands_.resize(board.size());
}

void Relaying::begin() {
  if (operands_.empty()) grow();
  length_ = task_.source().size;
  operands_[task_.board.rank()] = static_cast<const std::byte*>(task_.source().address);
  found_ = 0;
  went_up_ = false;
}

weft_headway Relaying::advance() {
  const bool moved = !went_up_ && go_up();
  went_up_ |= moved;
  if (went_up_ && go_down()) {
    task_.board.pass_operation();
    return WEFT_FINISHED;
  }
  if (task_.failed) return task_.give_up();
  return moved ? WEFT_MOVED : WEFT_STUCK;
}

bool Relaying::find(int writer, Track track, const std::byte*& data) {
  Post post;
  if (task_.find_head(writer, track, length_, post) != Found::head) return false;
  if (post.length != length_) task_.blame(writer, post.length, length_);
  data = post.data;
  return !task_.failed;
}

std::byte* Relaying::claim(Track track) {
  Board& board = task_.board;
  return length_ <= Board::longest_in_line ? board.claim_in_line(track)
                                           : board.claim_head(track, length_, length_, length_);
}

void Relaying::publish() {
  if (length_ <= Board::longest_in_line) return task_.board.publish_in_line(length_);
  task_.board.publish_outside();
}

bool Relaying::go_up() {
  const std::vector<int>& children = branch_.children;
  for (std::size_t index = found_ + 1; index < children.size(); ++index) task_.board.prefetch_head(children[index]);
  for (; found_ < children.size(); ++found_) {
    if (!find(children[found_], Track::data, operands_[children[found_]])) return false;
  }
  if (length_ > 0 && !children.empty() && !task_.may_combine()) return false;

  const bool at_top = branch_.parent == WEFT_NOBODY;
  const int root = task_.question().root;
  auto* const output = static_cast<std::byte*>(task_.operation->output.address);
  if (at_top && root == task_.board.rank()) {
    formula_.evaluate(task_, operands_, output, length_);
    return true;
  }
  std::byte* const payload = claim(at_top ? Track::result : Track::data);
  if (payload == nullptr) return false;
  formula_.evaluate(task_, operands_, payload, length_);
  publish();
  if (at_top && root == WEFT_NOBODY) ipc::copy(output, payload, length_);
  return true;
}

bool Relaying::go_down() {
  Board& board = task_.board;
  const int root = task_.question().root;
  if (branch_.parent != WEFT_NOBODY) {
    if (root != WEFT_NOBODY && root != board.rank()) return true;
    const std::byte* result = nullptr;
    if (!find(root == WEFT_NOBODY ? branch_.parent : 0, Track::result, result)) return false;
    board.all_have_begun();
    if (root == WEFT_NOBODY && !branch_.children.empty()) {
      std::byte* const payload = claim(Track::result);
      if (payload == nullptr) return false;
      ipc::copy(payload, result, length_);
      publish();
    }
    ipc::copy(static_cast<std::byte*>(task_.operation->output.address), result, length_);
  }
  board.all_have_begun();
  return true;
}

}  // namespace weft::node
