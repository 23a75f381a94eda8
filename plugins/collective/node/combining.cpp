#include "plugins/collective/node/combining.hpp"

#include <cstring>
#include <numeric>

#include "plugins/collective/node/tree.hpp"

namespace weft::node {

Combining::Combining(Task& task, const Tuning& tuning)
    : task_(task),
      tuning_(tuning),
      reduction_(reduction_terms(task.board.size())),
      streams_(task.board.size()),
      operands_(task.board.size()) {}

// Fails if no element fits in `room`.
bool Combining::cut(Cut cut, Bytes length, Bytes longest, Bytes room) {
  cut_ = cut;
  length_ = length;
  piece_ = longest;
  rounds_ = 1;
  if (longest > room) {
    const Bytes element = task_.question().element_bytes;
    if (ipc::cache_line % element == 0) room = even_piece(task_.board.arena(), longest, room);
    piece_ = room - room % element;
    if (piece_ == 0) return false;
    rounds_ = rounds_for(longest, piece_);
  }
  sender_.send_nothing();
  formula_ = nullptr;
  answers_ = collects_ = false;
  combined_ = collected_ = 0;
  found_ = copied_ = 0;
  return true;
}

void Combining::read_from_all(Formula& formula, int writers, const Region& own, const Region& result) {
  formula_ = &formula;
  writers_ = writers;
  own_ = own;
  result_ = result;
}

bool Combining::begin_whole() {
  const Board& board = task_.board;
  const Region own(task_.source());
  const int root = task_.question().root;
  const Bytes room =
      root == WEFT_NOBODY ? board.arena().buffer_size() : tuning_.piece_one_way(board.arena(), own.length);
  if (!cut(Cut::whole, own.length, own.length, room)) return false;
  if (root != board.rank()) sender_.send(own, piece_);
  if (root == board.rank() || root == WEFT_NOBODY) {
    read_from_all(reduction_, board.size(), own, Region(task_.operation->output));
  }
  return true;
}

bool Combining::begin_shared_out() {
  const Board& board = task_.board;
  const weft_buffer& source = task_.source();
  const Bytes grain = std::lcm(task_.question().element_bytes, Bytes{ipc::cache_line});
  const Bytes each = ((source.size - 1) / board.size() / grain + 1) * grain;
  if (!cut(Cut::answered_slices, source.size, each, room_for_piece(board.arena(), Cut::answered_slices))) return false;
  task_.board.give_nothing();
  const Blocks input = Blocks::even(source, each);
  const int root = task_.question().root;
  sender_.send(input, cut_, length_, each, piece_);
  answers_ = root != board.rank();
  collects_ = root == board.rank() || root == WEFT_NOBODY;
  collected_blocks_ = Blocks::even(task_.operation->output, each);
  read_from_all(reduction_, board.size(), input[board.rank()], collected_blocks_[board.rank()]);
  return true;
}

bool Combining::begin_reduce_scatter() {
  const Board& board = task_.board;
  const weft_buffer& source = task_.source();
  Blocks input = Blocks::even(source, source.size / board.size());
  if (task_.question().collective == WEFT_REDUCE_SCATTER) {
    starts_.resize(board.size() + 1);
    std::partial_sum(task_.operation->shares, task_.operation->shares + board.size(), starts_.begin() + 1);
    input = Blocks::uneven(source, starts_.data());
  }
  const Bytes longest = input.longest(board.size());
  if (!cut(Cut::slices, longest, longest, room_for_piece(board.arena(), Cut::slices))) return false;
  sender_.send(input, cut_, length_, longest, piece_);
  const Region own = input[board.rank()];
  read_from_all(reduction_, board.size(), own, Region(task_.operation->output, 0, own.length));
  return true;
}

bool Combining::begin_scan() {
  const Board& board = task_.board;
  if (!has_scans_) {
    scans_[0] = Formula(scan_terms(board.rank() + 1));
    if (board.rank() > 0) scans_[1] = Formula(scan_terms(board.rank()));
    has_scans_ = true;
  }
  const Region own(task_.source());
  if (!cut(Cut::whole, own.length, own.length, tuning_.piece_one_way(board.arena(), own.length))) return false;
  if (board.rank() + 1 < board.size()) sender_.send(own, piece_);
  const bool exclusive = task_.question().collective == WEFT_EXSCAN;
  if (!exclusive || board.rank() > 0) {
    read_from_all(scans_[exclusive ? 1 : 0], board.rank(), own, Region(task_.operation->output));
  }
  return true;
}

weft_headway Combining::advance() {
  Board& board = task_.board;
  bool moved = false;
  for (bool stepped = true; stepped; moved |= stepped) {
    const bool reading = collected_ < rounds_;
    const bool paced = reading && formula_ != nullptr && writers_ > 0;
    stepped = sender_.post(board, paced ? collected_ + tuning_.window(board.arena()) : INT64_MAX);
    if (!reading && sender_.finished()) return WEFT_FINISHED;
    if (combined_ < rounds_ && sender_.has_posted(combined_)) {
      stepped |= combine_round();
      if (task_.failed) return task_.give_up();
    }
    if (collected_ < combined_ && (!collects_ || collect_round())) {
      stepped = true;
      if (++collected_ < rounds_) {
        board.pass_rounds(collected_);
      } else {
        board.pass_operation();
      }
    }
  }
  return moved ? WEFT_MOVED : WEFT_STUCK;
}

// Nothing is combined until all lengths are known to agree.
bool Combining::find_operands() {
  Board& board = task_.board;
  for (int writer = found_ + 1; combined_ == 0 && writer < std::min(writers_, found_ + prefetched_heads); ++writer) {
    if (writer != board.rank()) board.prefetch_head(writer);
  }
  for (; found_ < writers_; ++found_) {
    if (found_ == board.rank()) continue;
    Stream& stream = streams_[found_];
    if (combined_ > 0) {
      if (!stream.find(board, found_, combined_)) return false;
    } else {
      if (task_.find_head(found_, Track::data, length_, stream.post) != Found::head) return false;
      stream.narrow(board, found_, cut_);
      if (stream.post.length != length_) {
        task_.blame(found_, stream.post.length, length_);
        return false;
      }
    }
    operands_[found_] = stream.data();
    ipc::prefetch_to_read(stream.data());
    if (combined_ + 1 < rounds_) board.prefetch_sequel(found_, combined_ + 1);
  }
  if (combined_ == 0 && writers_ == board.size()) board.all_have_begun();
  return true;
}

bool Combining::combine_round() {
  Board& board = task_.board;
  if (formula_ == nullptr) {
    combined_ = rounds_;
    collected_ = rounds_ - 1;
    return true;
  }
  const Region own = own_.part(combined_ * piece_, piece_);
  if (!find_operands() || (own.length > 0 && !task_.may_combine())) return false;
  if (answers_ && !board.may_post_result(combined_)) return false;

  operands_[board.rank()] = own.address();
  const Region result = result_.part(combined_ * piece_, piece_);
  if (answers_) {
    std::byte* const answer = sender_.room_for_result(board, combined_);
    formula_->evaluate(task_, operands_, answer, own.length);
    board.post_result(combined_, answer);
    ipc::copy(result.address(), answer, result.length);
  } else if (own.buffer == result.buffer && own.offset != result.offset && own.offset < result.offset + own.length) {
    // A reduce-scatter in place moves the block to the front, here by less than its length.
    detour_.resize(own.length);
    formula_->evaluate(task_, operands_, detour_.data(), own.length);
    ipc::copy(result.address(), detour_.data(), own.length);
  } else {
    formula_->evaluate(task_, operands_, result.address(), own.length);
  }
  if (board.size() == 2 && writers_ > (board.rank() ^ 1)) board.consume(streams_[board.rank() ^ 1].post);
  found_ = 0;
  ++combined_;
  return true;
}

bool Combining::collect_round() {
  Board& board = task_.board;
  for (; copied_ < board.size() - 1; ++copied_) {
    const int writer = (board.rank() + 1 + copied_) % board.size();
    Post post;
    if (!board.find_sequel(writer, Track::result, collected_, post)) return false;
    collected_blocks_[writer].part(collected_ * piece_, piece_).unpack(post.data);
  }
  copied_ = 0;
  return true;
}

}  // namespace weft::node
