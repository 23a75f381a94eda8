#include "plugins/collective/node/chaining.hpp"

namespace weft::node {

bool Chaining::begin() {
  const Board& board = task_.board;
  length_ = task_.source().size;
  // The last rank begins when a piece has passed all the others.
  piece_ = tuning_.piece_one_way(board.arena(), length_ / board.size());
  piece_ = std::min(piece_ - piece_ % task_.question().element_bytes, length_);
  round_ = 0;
  return piece_ > 0;
}

weft_headway Chaining::advance() {
  Board& board = task_.board;
  const std::int64_t before = round_;
  while (do_round()) {
    if (++round_ == rounds_for(length_, piece_)) {
      board.pass_operation();
      return WEFT_FINISHED;
    }
    board.pass_rounds(round_);
  }
  if (task_.failed) return task_.give_up();
  return round_ > before ? WEFT_MOVED : WEFT_STUCK;
}

bool Chaining::find(int writer, Post& post) {
  if (round_ > 0) return task_.board.find_sequel(writer, Track::data, round_, post);
  if (task_.find_head(writer, Track::data, length_, post) != Found::head) return false;
  if (post.length != length_) task_.blame(writer, post.length, length_);
  return !task_.failed;
}

bool Chaining::do_round() {
  Board& board = task_.board;
  const int rank = board.rank();
  const int group_size = (task_.question().flags & WEFT_EXACT) != 0 ? most_ranks : scan_radix;
  Post earlier{};      // in this rank's group
  Post first_group{};  // its total, for the second
  if (rank % group_size > 0 && !find(rank - 1, earlier)) return false;
  if (rank >= group_size && !find(group_size - 1, first_group)) return false;
  if (rank > 0 && !task_.may_combine()) return false;

  const Region own = Region(task_.source()).part(round_ * piece_, piece_);
  const auto through_own = [&](std::byte* to) {
    earlier.data != nullptr ? task_.combine(to, earlier.data, own.address(), own.length) : own.pack(to);
    return to;
  };
  const bool exclusive = task_.question().collective == WEFT_EXSCAN;
  const auto result = [&] { return Region(task_.operation->output).part(round_ * piece_, piece_).address(); };
  const std::byte* value = exclusive ? earlier.data : own.address();
  if (rank + 1 < board.size()) {
    std::byte* const payload =
        round_ == 0 ? board.claim_head(Track::data, piece_, length_, piece_) : board.claim_sequel(round_);
    if (payload == nullptr) return false;
    through_own(payload);
    round_ == 0 ? board.publish_outside() : board.publish_sequel(Track::data, round_);
    if (!exclusive && earlier.data != nullptr) value = payload;
  } else if (!exclusive && earlier.data != nullptr) {
    value = through_own(result());
  }

  if (value != nullptr && first_group.data != nullptr) {
    task_.combine(result(), first_group.data, value, own.length);
  } else if (rank > 0 || !exclusive) {
    if (value == nullptr) value = first_group.data;
    if (value != result()) fetch(result(), value, own.length);
  }
  return true;
}

}  // namespace weft::node
