#include "plugins/collective/node/sender.hpp"

#include <cstring>

#include "ipc/uncached_copy.hpp"

namespace weft::node {
namespace {

Bytes table_size(int ranks, Cut cut) { return cut == Cut::measured_slices ? (ranks - 1) * Bytes{sizeof(Bytes)} : 0; }

int slice_count(int ranks, Cut cut) { return cut == Cut::whole ? 1 : cut == Cut::answered_slices ? ranks : ranks - 1; }

}  // namespace

Bytes room_for_piece(const Arena& arena, Cut cut) {
  const Bytes room = (arena.buffer_size() - table_size(arena.ranks(), cut)) / slice_count(arena.ranks(), cut);
  return room / ipc::cache_line * ipc::cache_line;
}

void Stream::narrow(const Board& board, int writer, Cut cut) {
  table = offset = 0;
  if (cut == Cut::whole) return;
  const int index = board.rank() - (board.rank() > writer ? 1 : 0);
  table = table_size(board.size(), cut);
  if (post.in_line) post.length = post.piece = static_cast<std::uint32_t>(post.length - table) / (board.size() - 1U);
  if (table > 0) std::memcpy(&post.length, post.data + index * sizeof(Bytes), sizeof(Bytes));
  offset = index * post.piece;
}

void Sender::send(const Region& region, Bytes piece) {
  cut_ = Cut::whole;
  region_ = region;
  length_ = region.length;
  piece_ = std::min(piece, length_);
  rounds_ = rounds_for(length_, piece);
  posted_ = 0;
}

void Sender::send(const Blocks& blocks, Cut cut, Bytes length, Bytes longest, Bytes piece) {
  cut_ = cut;
  blocks_ = blocks;
  length_ = length;
  piece_ = std::min(piece, longest);
  rounds_ = rounds_for(longest, piece);
  posted_ = 0;
}

bool Sender::post(Board& board, std::int64_t limit) {
  const std::int64_t before = posted_;
  if (posted_ == 0 && (finished() || !post_head(board))) return false;
  while (posted_ < std::min(limit, rounds_)) {
    std::byte* const payload = board.claim_sequel(posted_);
    if (payload == nullptr) break;
    fill(board, payload);
    board.publish_sequel(Track::data, posted_++);
  }
  return posted_ != before;
}

bool Sender::post_head(Board& board) {
  const Bytes size = table_size(board.size(), cut_) + slice_count(board.size(), cut_) * piece_;
  const bool in_line = size <= Board::longest_in_line && rounds_ == 1 && cut_ != Cut::answered_slices;
  std::byte* const payload =
      in_line ? board.claim_in_line(Track::data, size) : board.claim_head(Track::data, size, length_, piece_);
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

void Sender::fill(const Board& board, std::byte* payload) {
  if (cut_ == Cut::whole) return write(board, region_.part(posted_ * piece_, piece_), payload, timed_slices - 1);
  payloads_[posted_ % sequel_count] = payload;
  const Bytes table = posted_ == 0 ? table_size(board.size(), cut_) : 0;
  for (int index = 0; index < board.size() - 1; ++index) {
    const Region block = blocks_[index + (index >= board.rank() ? 1 : 0)];
    if (table > 0) std::memcpy(payload + index * sizeof(Bytes), &block.length, sizeof(Bytes));
    write(board, block.part(posted_ * piece_, piece_), payload + table + index * piece_, index % (timed_slices - 1));
  }
}

// A buffer that was only lent is still in its readers' caches. If those are far, writing past them is quicker.
void Sender::write(const Board& board, const Region& region, std::byte* to, int slice) {
  if (region.length < shortest_timed || !region.plain() || board.claimed_gift()) return region.pack(to);
  choosers_[slice][region.length].write(region.length, [&](ipc::Chooser::Choice choice) {
    if (!choice.other) return region.pack(to);
    const auto before = static_cast<Bytes>(-reinterpret_cast<std::uintptr_t>(to) % ipc::cache_line);
    const Bytes lines = (region.length - before) / ipc::cache_line * ipc::cache_line;
    region.part(0, before).pack(to);
    region.part(before + lines, ipc::cache_line).pack(to + before + lines);
    ipc::copy_uncached(to + before, region.address() + before, lines);
    ipc::finish_uncached();
  });
}

}  // namespace weft::node
