#include "plugins/collective/node/board.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "ipc/clock.hpp"

namespace weft::node {
namespace {

// What a rank never gives away, so that it can go on by itself, and far ahead if the data flows one way.
constexpr int fewest_holdings = 12;

}  // namespace

Board::Board(const Arena& arena, int rank, Alarm alarm)
    : arena_(arena),
      rank_(rank),
      own_(arena.desk(rank)),
      duet_(arena.ranks() == 2 ? &arena.desk(0).duet : nullptr),
      awaited_{rank, rank},
      stock_size_(arena.buffer_count()),
      given_last_(arena.buffer(rank, 0)),
      given_before_(given_last_),
      alarm_(std::move(alarm)) {
  for (int index = 0; index < stock_size_; ++index) stock_[index].offset = arena.buffer(rank, index);
}

bool Board::widen_horizon(Position needed) {
  Position least{UINT64_MAX, 0};
  // From the rank that was late the last time, so that waiting for it takes no line from the others.
  for (int step = 0, rank = awaited_[writing]; step < size(); ++step, rank = rank + 1 == size() ? 0 : rank + 1) {
    if (rank == rank_) continue;
    const Desk& desk = arena_.desk(rank);
    const Position passed{desk.passed_operation.load(std::memory_order_acquire),
                          desk.passed_round.load(std::memory_order_acquire)};
    if (passed < needed) {
      awaited_[writing] = rank;
      return false;
    }
    least = std::min(least, passed);
  }
  horizon_ = least;
  return true;
}

bool Board::wait_for_readers(std::uint64_t operation) {
  if (widen_horizon({operation, 0})) return true;
  // They have a whole ring to read, and each look takes from them the line that they count in.
  constexpr int pauses = 24;
  for (int pause = 0; pause < pauses; ++pause) ipc::relax();
  return false;
}

// For a reader that has fallen behind a stream of operations, whose next post is therefore probably there. Looking
// further takes lines from the writer before it has filled them.
void Board::read_ahead(int writer, const Post& post) const {
  const auto next = static_cast<int>((operation_ + 1) % head_count);
  ipc::prefetch_to_read(&arena_.desk(writer).heads[index(Track::data)][next]);
  if (post.in_line || post.length > Desk::note_size) return;
  const std::byte* const note = arena_.at(arena_.note(writer, next));
  for (Bytes at = 0; at < post.length; at += ipc::cache_line) ipc::prefetch_to_read(note + at);
}

// The buffer that was read last is still in this core's cache, and writing it takes no line from another core. So two
// ranks give each other their buffers with the data, which halves the traffic between them.
bool Board::take_buffer(std::int64_t round) {
  const auto held = std::span(stock_).first(stock_size_);
  auto chosen = std::find_if(held.rbegin(), held.rend(), [&](const Holding& at) { return at.read_until <= horizon_; });
  if (chosen == held.rend()) {
    chosen = std::ranges::min_element(held.rbegin(), held.rend(), {}, &Holding::read_until);
    if (!widen_horizon(chosen->read_until)) return false;
  }
  claimed_ = {chosen->offset, duet_ != nullptr && stock_size_ > fewest_holdings};
  if (claimed_.gift) {
    std::copy(chosen.base(), held.end(), chosen.base() - 1);
    --stock_size_;
    given_before_ = std::exchange(given_last_, claimed_.offset);
  } else {
    chosen->read_until = {operation_, round + 1};
  }
  return true;
}

std::byte* Board::claim_head(Track track, Bytes size, Bytes length, Bytes piece) {
  if (!head_is_free(track)) return nullptr;
  // A writer may get far ahead, for which there are too few buffers. Only two ranks that take turns gain from those.
  if (size <= Desk::note_size && (!heard_ || duet_ == nullptr) && track == Track::data) {
    claimed_ = {arena_.note(rank_, static_cast<int>(operation_ % head_count)), false};
    if (const auto later = static_cast<int>((operation_ + 2) % head_count);
        size <= longest_stored && heads_used_[index(track)][later] <= horizon_.operation) {
      const std::byte* const note = arena_.at(arena_.note(rank_, later));
      for (Bytes at = 0; at < size; at += ipc::cache_line) ipc::prefetch_to_write(note + at);
    }
  } else if (!take_buffer(0)) {
    if (size > arena_.long_note_size() || track != Track::data) return nullptr;
    claimed_ = {arena_.long_note(rank_, static_cast<int>(operation_ % head_count)), false};
  }
  claimed_length_ = length;
  claimed_piece_ = piece;
  claimed_track_ = track;
  return arena_.at(claimed_.offset);
}

// The line is written only now, since a reader that polls it would take it back while the payload is written.
void Board::publish_outside(bool loans) {
  Head::Notice& notice = take_head(claimed_track_).notice;
  notice.address.offset = claimed_.offset;
  notice.address.gift = claimed_.gift;
  notice.address.loans = loans;
  notice.length = claimed_length_;
  notice.piece = claimed_piece_;
  publish_head(Head::outside);
}

std::byte* Board::claim_sequel(std::int64_t round) {
  if (!all_passed(sequels_used_[index(Track::data)][round % sequel_count]) || !take_buffer(round)) return nullptr;
  return arena_.at(claimed_.offset);
}

void Board::publish_sequel(Track track, std::int64_t round) {
  sequels_used_[index(track)][round % sequel_count] = {operation_, round + 1};
  Sequel& sequel = own_.sequels[index(track)][round % sequel_count];
  // Whoever sees the new operation must not see the round of an older one.
  sequel.round.store(0, std::memory_order_relaxed);
  sequel.operation.store(operation_ + 1, std::memory_order_release);
  sequel.address.offset = claimed_.offset;
  sequel.address.gift = claimed_.gift;
  sequel.round.store(round + 1, std::memory_order_release);
  ring();
}

bool Board::may_post_result(std::int64_t round) {
  return all_passed(sequels_used_[index(Track::result)][round % sequel_count]);
}

void Board::post_result(std::int64_t round, const std::byte* payload) {
  claimed_ = {arena_.offset_of(payload), false};
  publish_sequel(Track::result, round);
}

bool Board::find_sequel(int writer, Track track, std::int64_t round, Post& post) {
  const Sequel& sequel = arena_.desk(writer).sequels[index(track)][round % sequel_count];
  if (sequel.operation.load(std::memory_order_acquire) != operation_ + 1 ||
      sequel.round.load(std::memory_order_acquire) != round + 1) {
    return awaits(writer);
  }
  post.data = arena_.at(sequel.address.offset);
  post.gift = sequel.address.gift;
  return true;
}

bool Board::has_left(int writer, Track track) {
  Post post;
  return arena_.desk(writer).passed_operation.load(std::memory_order_acquire) > operation_ &&
         !find_head(writer, track, post);
}

void Board::pass_rounds(std::int64_t round) {
  own_.passed_operation.store(operation_, std::memory_order_release);
  own_.passed_round.store(round, std::memory_order_release);
  ring();
}

void Board::ask_to_be_woken() {
  for (const int rank : awaited_) {
    if (rank == rank_) continue;
    Desk& desk = arena_.desk(rank);
    desk.sleepers[rank_ / 64] |= std::uint64_t{1} << rank_ % 64;
    desk.awaited = true;
  }
}

void Board::wake_sleepers() {
  own_.awaited = false;
  for (int first = 0; first < size(); first += 64) {
    for (std::uint64_t bits = own_.sleepers[first / 64].exchange(0); bits != 0; bits &= bits - 1) {
      alarm_.wake(alarm_.members[first + std::countr_zero(bits)], alarm_.context);
    }
  }
}

}  // namespace weft::node
