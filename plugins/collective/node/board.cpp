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
// How far a buffer is filled up. With more, the data of the writers that share a core would outgrow its cache.
constexpr Bytes usual_filling = 32 << 10;
constexpr int fewest_in_filling = 3;

}  // namespace

Board::Board(const Arena& arena, int rank, const Tuning& tuning, Alarm alarm)
    : arena_(arena),
      rank_(rank),
      own_(arena.desk(rank)),
      duet_(arena.ranks() == 2 ? &arena.desk(0).duet : nullptr),
      head_mask_(tuning.head_count(arena) - 1),
      crowded_(tuning.crowded),
      awaited_{rank, rank},
      heads_used_(head_mask_ + 1),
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
  for (int pause = 0; pause < pauses && !crowded_; ++pause) ipc::relax();
  return false;
}

// For a reader that has fallen behind a stream of operations, whose next post is therefore probably there. Looking
// further takes lines from the writer before it has filled them.
void Board::read_ahead(int writer, const Post& post) const {
  ipc::prefetch_to_read(&arena_.desk(writer).heads[index(Track::data)][slot(1)]);
  if (post.length > Desk::note_size || post.data != arena_.at(arena_.note(writer, operation_))) return;
  const std::byte* const note = arena_.at(arena_.note(writer, operation_ + 1));
  for (Bytes at = 0; at < post.length; at += ipc::cache_line) ipc::prefetch_to_read(note + at);
}

// The buffer that was read last is still in this core's cache, and writing it takes no line from another core. So two
// ranks give each other their buffers with the data, which halves the traffic between them.
bool Board::take_buffer(std::int64_t round, Bytes size) {
  filling_ = nullptr;
  const auto held = std::span(stock_).first(stock_size_);
  auto chosen = std::find_if(held.rbegin(), held.rend(), [&](const Holding& at) { return at.read_until <= horizon_; });
  if (chosen == held.rend()) {
    chosen = std::ranges::min_element(held.rbegin(), held.rend(), {}, &Holding::read_until);
    if (!widen_horizon(chosen->read_until)) return false;
  }
  claimed_ = {chosen->offset, duet_ != nullptr && stock_size_ > fewest_holdings && keeps_in_ != operation_ + 1};
  if (claimed_.gift) {
    std::copy(chosen.base(), held.end(), chosen.base() - 1);
    --stock_size_;
    given_before_ = std::exchange(given_last_, claimed_.offset);
  } else {
    chosen->read_until = {operation_, round + 1};
    chosen->used = size;
  }
  return true;
}

bool Board::take_note(Bytes size) {
  std::uint64_t& used = notes_used_[operation_ % note_count];
  if (!all_passed({used, 0})) return false;
  used = operation_ + 1;
  claimed_ = {arena_.note(rank_, operation_), false};
  if (size <= longest_stored && notes_used_[(operation_ + 2) % note_count] <= horizon_.operation) {
    const std::byte* const later = arena_.at(arena_.note(rank_, operation_ + 2));
    for (Bytes at = 0; at < size; at += ipc::cache_line) ipc::prefetch_to_write(later + at);
  }
  return true;
}

bool Board::has_room(const Holding& holding, Bytes size) const {
  const Bytes end = round_up(holding.used, ipc::cache_line) + size;
  return end <= std::min(std::max(usual_filling, fewest_in_filling * size), arena_.buffer_size());
}

bool Board::take_rest_of(Holding& holding, Bytes size) {
  if (!has_room(holding, size)) return false;
  const Bytes start = round_up(holding.used, ipc::cache_line);
  claimed_ = {holding.offset + start, false};
  holding = {holding.offset, {operation_, 1}, start + size};
  filling_ = &holding;
  return true;
}

// The buffer that was taken last is the last to be free in any case.
bool Board::take_any_rest(Bytes size) {
  Holding* chosen = nullptr;
  for (Holding& holding : std::span(stock_).first(stock_size_)) {
    if (has_room(holding, size) && (chosen == nullptr || holding.read_until > chosen->read_until)) chosen = &holding;
  }
  return chosen != nullptr && take_rest_of(*chosen, size);
}

std::byte* Board::claim_head(Track track, Bytes size, Bytes length, Bytes piece) {
  if (!head_is_free(track)) return nullptr;
  // Only two ranks that take turns gain from a buffer for a short payload.
  const bool wants_note = size <= Desk::note_size && (!heard_ || duet_ == nullptr) && track == Track::data;
  // A writer that gets far ahead has too few notes and buffers, and fills up those that are still being read.
  const bool goes_on_filling = filling_ != nullptr && !heard_ && take_rest_of(*filling_, size);
  if (!goes_on_filling && !(wants_note && take_note(size)) && !take_buffer(0, size) && !take_any_rest(size)) {
    return nullptr;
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
  if (!all_passed(sequels_used_[index(Track::data)][round % sequel_count])) return nullptr;
  return take_buffer(round, arena_.buffer_size()) ? arena_.at(claimed_.offset) : nullptr;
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
