#include "plugins/collective/node/copying.hpp"

namespace weft::node {
namespace {

// Among more ranks than this, slices grow so thin that messages are quicker for long blocks.
constexpr int most_sliced_ranks = 16;
constexpr int most_thin_rounds = 8;

}  // namespace

bool Copying::begin() {
  if (!describe()) return false;
  const Board& board = task_.board;
  // An all-to-all in place overwrites the blocks that it sends.
  const bool overwrites = task_.in_place() && cut_ != Cut::whole && writer_count_ > 0;
  const bool lends = sender_.is_long(board) && !overwrites && lend();
  const weft_question& question = task_.question();
  const bool gathers = question.root == board.rank();
  outgrows_caches_ = question.output_bytes * (gathers ? 1 : board.size()) > tuning_.uncached_bytes;
  // A lender copies its own block while the others copy theirs.
  kept_piece_ = lends ? kept_from_.length : board.arena().buffer_size();
  rounds_ = rounds_for(kept_from_.length, kept_piece_);
  return true;
}

// Each rank decides for itself, and takes the other writers to have as much as it has.
bool Copying::lend() {
  const int root = task_.question().root;
  const int writers = root == task_.board.rank() ? 1 : task_.board.size() - (root == WEFT_NOBODY ? 0 : 1);
  const auto share_of = [&](Bytes least) { return least == 0 ? INT64_MAX : least / writers; };
  return sender_.lend(task_.board, share_of(tuning_.mapped_loan_bytes), share_of(tuning_.private_loan_bytes));
}

bool Copying::describe() {
  const weft_operation& operation = *task_.operation;
  const int size = task_.board.size();
  const auto even = [&](const weft_buffer& buffer) { return Blocks::even(buffer, buffer.size / size); };
  sender_.send_nothing();
  writer_count_ = 0;
  kept_from_.length = 0;
  round_ = 0;
  opened_ = 0;
  read_ = -1;
  switch (task_.question().collective) {
    case WEFT_BROADCAST: broadcast(); return true;
    case WEFT_GATHER: gather(even(operation.output)); return true;
    case WEFT_GATHERV: gather(Blocks::listed(operation.output_blocks)); return true;
    case WEFT_ALLGATHER: allgather(even(operation.output)); return true;
    case WEFT_ALLGATHERV: allgather(Blocks::listed(operation.output_blocks)); return true;
    case WEFT_SCATTER:
      scatter(even(operation.input), Cut::slices);
      return slices_suit(Cut::slices, std::max(operation.input.size / size, operation.output.size));
    case WEFT_SCATTERV:
      scatter(Blocks::listed(operation.input_blocks), Cut::measured_slices);
      return slices_suit(Cut::measured_slices, 0);
    case WEFT_ALLTOALL:
      alltoall(even(task_.source()), even(operation.output), Cut::slices);
      return slices_suit(Cut::slices, operation.output.size / size);
    case WEFT_ALLTOALLV:
      alltoall(Blocks::listed(task_.in_place() ? operation.output_blocks : operation.input_blocks),
               Blocks::listed(operation.output_blocks), Cut::measured_slices);
      return slices_suit(Cut::measured_slices, 0);
    default: return false;
  }
}

bool Copying::slices_suit(Cut cut, Bytes each) const {
  if (task_.board.size() <= most_sliced_ranks) return true;
  return cut == Cut::slices && each <= most_thin_rounds * room_for_piece(task_.board.arena(), cut);
}

void Copying::broadcast() {
  const weft_operation& operation = *task_.operation;
  const int root = task_.question().root;
  if (root != task_.board.rank()) return read_from(root, 1, Blocks::same(operation.output), Cut::whole);
  sender_.send(Region(operation.input), tuning_.piece_one_way(task_.board.arena(), operation.input.size));
}

void Copying::gather(const Blocks& output) {
  const Board& board = task_.board;
  const Region input(task_.operation->input);
  if (task_.question().root != board.rank()) {
    return sender_.send(input, tuning_.piece_one_way(board.arena(), input.length));
  }
  read_from(board.rank() + 1, board.size() - 1, output, Cut::whole);
  if (!task_.in_place()) keep(input, output[board.rank()]);
}

void Copying::scatter(const Blocks& input, Cut cut) {
  const int root = task_.question().root;
  const weft_buffer& output = task_.operation->output;
  if (root != task_.board.rank()) return read_from(root, 1, Blocks::same(output), cut);
  send_slices(input, cut, true);
  if (!task_.in_place()) keep(input[root], Region(output));
}

void Copying::allgather(const Blocks& output) {
  const Board& board = task_.board;
  const Region input = task_.in_place() ? output[board.rank()] : Region(task_.operation->input);
  sender_.send(input, even_piece(board.arena(), input.length, board.arena().buffer_size()));
  read_from(board.rank() + 1, board.size() - 1, output, Cut::whole);
  if (!task_.in_place()) keep(input, output[board.rank()]);
}

// A round is posted before it is read, so in place nothing is overwritten before it has left.
void Copying::alltoall(const Blocks& input, const Blocks& output, Cut cut) {
  const Board& board = task_.board;
  send_slices(input, cut, false);
  read_from(board.rank() + 1, board.size() - 1, output, cut);
  if (!task_.in_place()) keep(input[board.rank()], output[board.rank()]);
}

void Copying::send_slices(const Blocks& input, Cut cut, bool one_way) {
  const Board& board = task_.board;
  const Bytes longest = input.longest(board.size(), board.rank());
  Bytes piece = std::max<Bytes>(room_for_piece(board.arena(), cut), 1);
  if (one_way) piece = std::min(piece, tuning_.piece_one_way(board.arena(), longest));
  sender_.send(input, cut, longest, longest, even_piece(board.arena(), longest, piece));
}

void Copying::read_from(int first, int count, const Blocks& output, Cut cut) {
  first_writer_ = first;
  writer_count_ = count;
  output_ = output;
  cut_ = cut;
}

void Copying::keep(const Region& from, const Region& to) {
  kept_from_ = from;
  kept_to_ = to;
}

weft_headway Copying::advance() {
  Board& board = task_.board;
  bool moved = false;
  while (true) {
    const bool reading = round_ < rounds_;
    moved |= sender_.post(board, reading && writer_count_ > 0 ? round_ + tuning_.window(board.arena()) : INT64_MAX);
    if (!reading) break;
    const int before = read_;
    if (!sender_.has_posted(round_) || !read_round()) return moved || read_ > before ? WEFT_MOVED : WEFT_STUCK;
    moved = true;
    read_ = -1;
    if (++round_ < rounds_) {
      board.pass_rounds(round_);
    } else {
      board.pass_operation();
    }
  }
  if (sender_.finished()) return task_.end();
  return moved ? WEFT_MOVED : WEFT_STUCK;
}

int Copying::writer_at(int index) const {
  const int writer = first_writer_ + index;
  return writer < task_.board.size() ? writer : writer - task_.board.size();
}

bool Copying::read_round() {
  Board& board = task_.board;
  if (read_ < 0) {
    const Bytes at = round_ * kept_piece_;
    if (at < kept_from_.length) kept_from_.part(at, kept_piece_).copy_to(kept_to_.part(at, kept_piece_));
    read_ = 0;
    for (int index = 1; round_ == 0 && index < std::min(prefetched_heads, writer_count_); ++index) {
      board.prefetch_head(writer_at(index));
    }
  }
  for (; read_ < writer_count_; ++read_) {
    const int writer = writer_at(read_);
    Stream& stream = streams_[writer];
    if (round_ == 0) {
      open_ahead();
      if (opened_ == read_) return false;
    } else if (round_ >= stream.rounds) {
      continue;
    } else if (!stream.find(board, writer, round_)) {
      return false;
    }
    const Post& post = stream.post;
    if (round_ + 1 < stream.rounds) board.prefetch_sequel(writer, round_ + 1);
    if (const std::int64_t piece = post.loans ? round_ - 1 : round_; piece >= 0) {
      const Region to = output_[writer].part(0, post.length).part(piece * post.piece, post.piece);
      outgrows_caches_&& to.plain() ? ipc::copy_past_caches(to.address(), stream.data(), to.length)
                                    : to.unpack(stream.data());
    }
    board.consume(post);
  }
  if (round_ == 0 && writer_count_ == board.size() - 1) board.all_have_begun();
  return true;
}

// Short blocks of the next writers arrive while the one before them is copied.
void Copying::open_ahead() {
  const int end = std::min(writer_count_, read_ + prefetched_heads);
  for (; opened_ < end && open(writer_at(opened_)); ++opened_) {
    if (opened_ + prefetched_heads < writer_count_) task_.board.prefetch_head(writer_at(opened_ + prefetched_heads));
    const Stream& stream = streams_[writer_at(opened_)];
    if (stream.post.in_line || stream.post.length > longest_foreseen || writer_count_ == 1) continue;
    for (Bytes at = 0; at < stream.post.length; at += ipc::cache_line) ipc::prefetch_to_read(stream.data() + at);
  }
}

// A block that does not suit its room is copied as far as it fits, so that the others are not disturbed.
bool Copying::open(int writer) {
  Stream& stream = streams_[writer];
  const Bytes room = output_[writer].length;
  const Found found = task_.find_head(writer, Track::data, room, stream.post);
  if (found == Found::nothing) return false;
  if (found == Found::absence) {
    stream = {};
    return true;
  }
  stream.narrow(task_.board, writer, cut_);
  const Bytes length = stream.post.length;
  if (length > room || (length < room && !task_.may_be_short())) task_.blame(writer, length, room);
  stream.rounds = rounds_for(length, stream.post.piece);
  if (stream.post.loans && !borrow(writer)) return false;
  rounds_ = std::max(rounds_, stream.rounds);
  return true;
}

// A lender recalls only when it has given the communicator up, and this rank is stuck until it hears why.
bool Copying::borrow(int writer) {
  Board& board = task_.board;
  Stream& stream = streams_[writer];
  if (board.is_recalled(writer)) return false;
  if (stream.loan().copy_to(output_[writer].part(0, stream.post.length), board.member(writer))) {
    stream.rounds = 1;
  } else {
    board.refuse_loan(writer);
    ++stream.rounds;
  }
  return !board.is_recalled(writer);
}

}  // namespace weft::node
