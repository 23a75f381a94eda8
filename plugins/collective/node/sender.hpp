// Sender posts a rank's data round by round: one region for all readers, or in each post a slice for every other rank.
#pragma once

#include "ipc/chooser.hpp"
#include "plugins/collective/node/board.hpp"
#include "plugins/collective/node/loan.hpp"

namespace weft::node {

// How the posts of an operation are laid out. All ranks agree on it.
enum class Cut : std::uint8_t {
  whole,
  slices,
  measured_slices,  // the first post ends with the length of each block, which only its two ends know
  answered_slices,  // each post ends with room for a slice of the result
};

// The longest piece that a post has room for, in whole lines.
Bytes room_for_piece(const Arena& arena, Cut cut);

inline std::int64_t rounds_for(Bytes length, Bytes piece) { return length <= piece ? 1 : (length - 1) / piece + 1; }

// A piece of at most `room`, and if there are two ranks such that all rounds are about as long: each then writes as
// much of a buffer as it has just read.
inline Bytes even_piece(const Arena& arena, Bytes length, Bytes room) {
  if (length <= room || arena.ranks() > 2) return room;
  return ((length - 1) / rounds_for(length, room) / ipc::cache_line + 1) * ipc::cache_line;
}

// What one writer's posts hold for this rank.
struct Stream {
  // Call once `post` is the writer's head. Its length and piece are then those of this rank's block.
  void narrow(const Board& board, int writer, Cut cut);
  // Moves on to a round after the first, if that is there.
  bool find(Board& board, int writer, std::int64_t round) {
    return board.find_sequel(writer, Track::data, round, post);
  }
  const std::byte* data() const { return post.data + slice * post.piece; }
  // If the head is one of loans.
  const Loan& loan() const { return reinterpret_cast<const Loan*>(post.data)[slice]; }

  Post post;
  std::int64_t rounds;
  int slice;
};

class Sender {
 public:
  void send_nothing() { start(0); }
  void send(const Region& region, Bytes piece);
  // `length` is what the readers check, and `longest` the length of the longest block.
  void send(const Blocks& blocks, Cut cut, Bytes length, Bytes longest, Bytes piece);

  // Only such data may be lent. What fits in a buffer needs no waiting, and the short way of two ranks takes no loans.
  bool is_long(const Board& board) const { return rounds_ > 1 && length_ > board.arena().buffer_size(); }
  // Lends what is to be sent, if that is plain and in all at least as long as its kind of memory needs.
  // The data follows in the later rounds only if a reader refuses. Says whether it lends.
  bool lend(const Board& board, Bytes least_mapped, Bytes least_private);

  bool finished() const { return posted_ == rounds_; }
  bool has_posted(std::int64_t round) const { return posted_ > round || finished(); }
  // Posts the rounds before `limit`, as far as there is room. Says whether it posted any.
  bool post(Board& board, std::int64_t limit);
  // For Cut::answered_slices, and a round that this rank has not passed.
  std::byte* room_for_result(const Board& board, std::int64_t round) const {
    return payloads_[round % sequel_count] + (board.size() - 1) * piece_;
  }

 private:
  void start(std::int64_t rounds) {
    rounds_ = rounds;
    posted_ = 0;
    loans_.clear();
  }
  Region slice(const Board& board, int index) const {
    return cut_ == Cut::whole ? region_ : blocks_[index + (index >= board.rank() ? 1 : 0)];
  }
  bool post_head(Board& board);
  bool post_loans(Board& board);
  bool settle_loans(Board& board);
  void fill(const Board& board, std::byte* payload);
  void write(const Board& board, const Region& region, std::byte* to, int slice);

  // Each slice goes to another core, so each has its own best way.
  static constexpr int timed_slices = 16;
  static constexpr Bytes shortest_timed = 2 * Desk::note_size;

  Cut cut_ = Cut::whole;
  Region region_{};
  Blocks blocks_{};
  Bytes length_ = 0;
  Bytes piece_ = 0;
  std::int64_t rounds_ = 0;
  std::int64_t posted_ = 0;
  std::vector<Loan> loans_;  // empty unless they take the first round
  bool awaits_return_ = false;
  bool was_refused_ = false;  // ever
  std::array<std::byte*, sequel_count> payloads_{};
  std::array<ipc::ChooserBySize<shortest_timed, 4>, timed_slices> choosers_;
};

}  // namespace weft::node
