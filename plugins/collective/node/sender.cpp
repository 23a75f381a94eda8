#include "plugins/collective/node/sender.hpp"

#include <cstring>

namespace weft::node {
namespace {

// The length of a lone slice is that of the post.
Bytes table_size(int ranks, Cut cut) {
  return cut == Cut::measured_slices && ranks > 2 ? (ranks - 1) * Bytes{sizeof(Bytes)} : 0;
}

int slice_count(int ranks, Cut cut) { return cut == Cut::whole ? 1 : cut == Cut::answered_slices ? ranks : ranks - 1; }

}  // namespace

Bytes room_for_piece(const Arena& arena, Cut cut) {
  const Bytes room = (arena.buffer_size() - table_size(arena.ranks(), cut)) / slice_count(arena.ranks(), cut);
  return room / ipc::cache_line * ipc::cache_line;
}

void Stream::narrow(const Board& board, int writer, Cut cut) {
  slice = 0;
  if (cut == Cut::whole) return;
  slice = board.rank() - (board.rank() > writer ? 1 : 0);
  const Bytes table = table_size(board.size(), cut);
  if (post.in_line) post.length = post.piece = static_cast<std::uint32_t>(post.length - table) / (board.size() - 1U);
  if (post.loans) {
    post.length = loan().length;
  } else if (table > 0) {
    std::memcpy(&post.length, post.data + (board.size() - 1) * post.piece + slice * sizeof(Bytes), sizeof(Bytes));
  }
}

void Sender::send(const Region& region, Bytes piece) {
  cut_ = Cut::whole;
  region_ = region;
  length_ = region.length;
  piece_ = std::min(piece, length_);
  start(rounds_for(length_, piece));
}

void Sender::send(const Blocks& blocks, Cut cut, Bytes length, Bytes longest, Bytes piece) {
  cut_ = cut;
  blocks_ = blocks;
  length_ = length;
  piece_ = std::min(piece, longest);
  start(rounds_for(longest, piece));
}

bool Sender::lend(const Board& board, Bytes least_mapped, Bytes least_private) {
  const int count = slice_count(board.size(), cut_);
  if (was_refused_ || count * length_ < std::min(least_mapped, least_private)) return false;
  Bytes total = 0;
  Bytes least = least_mapped;
  for (int index = 0; index < count; ++index) {
    const Region block = slice(board, index);
    if (block.length > 0 && !block.plain()) break;
    total += block.length;
    if (!loans_.emplace_back(Loan::of(block)).is_mapped() && block.length > 0) least = least_private;
  }
  if (std::ssize(loans_) < count || total < least || count * Bytes{sizeof(Loan)} > board.arena().buffer_size()) {
    loans_.clear();
    return false;
  }
  ++rounds_;
  return true;
}

bool Sender::post(Board& board, std::int64_t limit) {
  const std::int64_t before = posted_;
  if (posted_ == 0 && (finished() || !(loans_.empty() ? post_head(board) : post_loans(board)))) return false;
  const bool settled = awaits_return_ && settle_loans(board);
  while (!awaits_return_ && posted_ < std::min(limit, rounds_)) {
    std::byte* const payload = board.claim_sequel(posted_);
    if (payload == nullptr) break;
    fill(board, payload);
    board.publish_sequel(Track::data, posted_++);
  }
  return settled || posted_ != before;
}

bool Sender::post_head(Board& board) {
  const Bytes size = table_size(board.size(), cut_) + slice_count(board.size(), cut_) * piece_;
  const bool in_line = size <= Board::longest_in_line && rounds_ == 1 && cut_ != Cut::answered_slices;
  std::byte* const payload =
      in_line ? board.claim_in_line(Track::data) : board.claim_head(Track::data, size, length_, piece_);
  if (payload == nullptr) return false;
  fill(board, payload);
  if (in_line) {
    board.publish_in_line(size);
  } else {
    board.publish_outside();
  }
  posted_ = 1;
  return true;
}

bool Sender::post_loans(Board& board) {
  const Bytes size = std::ssize(loans_) * Bytes{sizeof(Loan)};
  std::byte* const payload = board.claim_head(Track::data, size, length_, piece_);
  if (payload == nullptr) return false;
  std::memcpy(payload, loans_.data(), size);
  board.publish_outside(true);
  posted_ = 1;
  return awaits_return_ = true;
}

// Readers that have copied theirs pay no heed to the rounds that follow for the others.
bool Sender::settle_loans(Board& board) {
  if (!board.loans_are_returned()) return false;
  awaits_return_ = false;
  was_refused_ = board.loan_was_refused();
  if (!was_refused_) rounds_ = posted_;
  return true;
}

void Sender::fill(const Board& board, std::byte* payload) {
  const Bytes at = (loans_.empty() ? posted_ : posted_ - 1) * piece_;
  if (cut_ == Cut::whole) return write(board, region_.part(at, piece_), payload, timed_slices - 1);
  payloads_[posted_ % sequel_count] = payload;
  const bool measures = posted_ == 0 && table_size(board.size(), cut_) > 0;
  std::byte* const table = payload + (board.size() - 1) * piece_;
  for (int index = 0; index < board.size() - 1; ++index) {
    const Region block = slice(board, index);
    if (measures) std::memcpy(table + index * sizeof(Bytes), &block.length, sizeof(Bytes));
    write(board, block.part(at, piece_), payload + index * piece_, index % (timed_slices - 1));
  }
}

// A buffer that was not given away is still in its readers' caches. If those are far, writing past them is quicker.
void Sender::write(const Board& board, const Region& region, std::byte* to, int slice) {
  if (region.length < shortest_timed || !region.plain() || board.claimed_gift()) return region.pack(to);
  choosers_[slice][region.length].write(region.length, [&](ipc::Chooser::Choice choice) {
    choice.other ? ipc::copy_past_caches(to, region.address(), region.length) : region.pack(to);
  });
}

}  // namespace weft::node
