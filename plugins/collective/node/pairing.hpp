// Pairing is the short way through the commonest collectives of two ranks: one post each at most, from and to plain
// memory. Its posts are those of the general ways, so each rank may take it or not.
#pragma once

#include "ipc/clock.hpp"
#include "plugins/collective/node/region.hpp"
#include "plugins/collective/node/task.hpp"
#include "plugins/collective/node/tuning.hpp"

namespace weft::node {

class Pairing {
 public:
  // It takes only what the general ways would not cut in pieces.
  Pairing(Task& task, const Tuning& tuning)
      : task_(task),
        longest_one_way_(tuning.piece_one_way(task.board.arena(), 0)),
        longest_both_ways_(task.board.arena().buffer_size()) {}

  // Says whether it takes on the task's operation.
  [[gnu::always_inline]] bool begin();
  [[gnu::always_inline]] weft_headway advance();

 private:
  // About a microsecond, after which the kernel takes over the waiting.
  static constexpr int longest_spin = 24;

  bool begin_uneven();
  [[gnu::always_inline]] bool suits();
  bool send();
  bool find(Post& post, bool has_just_sent);

  Task& task_;
  Bytes longest_one_way_;
  Bytes longest_both_ways_;
  Bytes sent_length_ = 0;
  Bytes length_ = 0;  // of what it receives
  Bytes own_length_ = 0;
  bool sends_ = false;
  bool receives_ = false;
  bool exchanges_ = false;
  bool tiny_ = false;  // it is one for the duet
  const std::byte* from_ = nullptr;
  std::byte* to_ = nullptr;
  const std::byte* own_ = nullptr;  // the operand that stays here, or the block for `own_to_`
  std::byte* own_to_ = nullptr;
  bool combines_ = false;
};

inline bool Pairing::begin() {
  const weft_operation& operation = *task_.operation;
  if (weft_is_plain(&operation.input) == 0 || weft_is_plain(&operation.output) == 0) return false;
  const int rank = task_.board.rank();
  const bool is_root = task_.question().root == rank;
  const bool in_place = task_.in_place();
  auto* const output = static_cast<std::byte*>(operation.output.address);
  const auto* const source = in_place ? output : static_cast<const std::byte*>(operation.input.address);
  Bytes length = in_place ? operation.output.size : operation.input.size;
  sends_ = receives_ = exchanges_ = true;
  from_ = own_ = source;
  to_ = output;
  own_to_ = nullptr;
  combines_ = false;
  switch (task_.question().collective) {
    case WEFT_BARRIER: sent_length_ = length_ = 0; return tiny_ = true;
    case WEFT_ALLREDUCE: combines_ = true; break;
    case WEFT_REDUCE:
      combines_ = receives_ = is_root;
      sends_ = !is_root;
      break;
    case WEFT_BROADCAST:
      sends_ = is_root;
      receives_ = !is_root;
      length += operation.output.size;
      break;
    case WEFT_GATHER:
      sends_ = !is_root;
      receives_ = is_root;
      if (!is_root) break;
      [[fallthrough]];
    case WEFT_ALLGATHER:
      length = operation.output.size >> 1;
      to_ += (rank ^ 1) * length;
      if (in_place) from_ += rank * length;
      if (!in_place) own_to_ = output + rank * length;
      break;
    case WEFT_ALLTOALL:
      length >>= 1;
      from_ += (rank ^ 1) * length;
      to_ += (rank ^ 1) * length;
      own_ += rank * length;
      if (!in_place) own_to_ = output + rank * length;
      break;
    case WEFT_REDUCE_SCATTER:
      if (operation.shares[0] != operation.shares[1]) return false;
      [[fallthrough]];
    case WEFT_REDUCE_SCATTER_BLOCK:
      length >>= 1;
      from_ += (rank ^ 1) * length;
      own_ += rank * length;
      combines_ = true;
      break;
    case WEFT_SCATTER:
      sends_ = is_root;
      receives_ = !is_root;
      length = is_root ? operation.input.size >> 1 : operation.output.size;
      if (!is_root) break;
      from_ = static_cast<const std::byte*>(operation.input.address) + (rank ^ 1) * length;
      own_ += rank * length;
      if (!in_place) own_to_ = output;
      break;
    case WEFT_SCAN:
      combines_ = rank == 1;
      if (rank == 0 && !in_place) own_to_ = output;
      [[fallthrough]];
    case WEFT_EXSCAN:
      sends_ = rank == 0;
      receives_ = rank == 1;
      break;
    default: return begin_uneven();
  }
  sent_length_ = length_ = own_length_ = length;
  tiny_ = length <= Board::longest_in_duet;
  return length > 0 && (!combines_ || operation.combine != nullptr) && suits();
}

// The v and w forms that only move data.
[[gnu::noinline]] inline bool Pairing::begin_uneven() {
  const weft_operation& operation = *task_.operation;
  const auto collective = task_.question().collective;
  const int rank = task_.board.rank();
  const bool is_root = task_.question().root == rank;
  const bool in_place = task_.in_place();
  if (collective == WEFT_GATHERV || collective == WEFT_SCATTERV) {
    sends_ = is_root == (collective == WEFT_SCATTERV);
    receives_ = !sends_;
  }
  const auto output = [&](int of) {
    return collective == WEFT_SCATTERV ? &operation.output : &operation.output_blocks[of];
  };
  const auto input = [&](int to) {
    if (collective == WEFT_GATHERV || collective == WEFT_ALLGATHERV) return in_place ? output(rank) : &operation.input;
    return in_place && collective == WEFT_ALLTOALLV ? output(to) : &operation.input_blocks[to];
  };
  static constexpr weft_buffer none{};
  const bool keeps = !in_place && (is_root || sends_ == receives_);
  const weft_buffer* const sent = sends_ ? input(rank ^ 1) : &none;
  const weft_buffer* const received = receives_ ? output(rank ^ 1) : &none;
  const weft_buffer* const own = keeps ? input(rank) : &none;
  const weft_buffer* const own_to = keeps ? output(rank) : &none;
  for (const weft_buffer* const buffer : {sent, received, own, own_to}) {
    if (weft_is_plain(buffer) == 0) return false;
  }
  from_ = static_cast<const std::byte*>(sent->address);
  to_ = static_cast<std::byte*>(received->address);
  own_ = static_cast<const std::byte*>(own->address);
  own_to_ = static_cast<std::byte*>(own_to->address);
  sent_length_ = sent->size;
  length_ = received->size;
  own_length_ = own->size;
  tiny_ = false;
  return suits();
}

inline bool Pairing::suits() {
  exchanges_ = sends_ && receives_;
  // A long payload in a buffer that stays this rank's may be better written past the caches.
  if (!receives_ && !task_.board.takes_turns()) return sent_length_ <= Desk::note_size;
  return std::max(sent_length_, length_) <= (exchanges_ ? longest_both_ways_ : longest_one_way_);
}

inline bool Pairing::send() {
  Board& board = task_.board;
  if (sent_length_ <= Board::longest_in_line) {
    std::byte* const payload = tiny_ ? board.claim_in_duet() : board.claim_in_line(Track::data);
    if (payload == nullptr) return false;
    ipc::copy(payload, from_, sent_length_);
    board.publish_in_line(sent_length_);
  } else {
    std::byte* const payload = board.claim_head(Track::data, sent_length_, sent_length_, sent_length_);
    if (payload == nullptr) return false;
    deposit(payload, from_, sent_length_);
    board.publish_outside();
  }
  return true;
}

inline bool Pairing::find(Post& post, bool has_just_sent) {
  Board& board = task_.board;
  if (tiny_ && board.find_in_duet(post)) return true;
  if (!exchanges_ && board.find_head(board.rank() ^ 1, Track::data, post)) return true;
  const Bytes foreseen = exchanges_ && length_ > Board::longest_in_line ? std::min(length_, longest_foreseen) : 0;
  const auto fetch_ahead = [&] {
    if (tiny_) board.prefetch_duet();
    board.prefetch_answer(foreseen);
  };
  // The other rank is probably writing just now, and a look would take the line from it.
  const bool spins = (task_.circumstances & WEFT_MAY_SPIN) != 0;
  if (has_just_sent && !spins && (task_.circumstances & WEFT_MAY_SLEEP) == 0) return false;
  for (int left = spins ? longest_spin : 0; left > 0; --left) {
    ipc::relax();
    ipc::relax();
    fetch_ahead();
    if ((tiny_ && board.find_in_duet(post)) || board.find_head(board.rank() ^ 1, Track::data, post)) return true;
  }
  fetch_ahead();
  return task_.find_head(board.rank() ^ 1, Track::data, length_, post) == Found::head;
}

inline weft_headway Pairing::advance() {
  Board& board = task_.board;
  const bool has_just_sent = sends_;
  if (sends_) {
    if (!send()) return WEFT_STUCK;
    sends_ = false;
  }
  if (own_to_ != nullptr) ipc::copy(std::exchange(own_to_, nullptr), own_, own_length_);
  if (receives_) {
    Post post;
    if (!find(post, has_just_sent)) return task_.failed ? task_.give_up() : WEFT_STUCK;
    if (post.length != length_) [[unlikely]] {
      const bool suffices = post.length < length_ && task_.may_be_short();
      suffices ? fetch(to_, post.data, post.length) : task_.blame(board.rank() ^ 1, post.length, length_);
    } else if (combines_) {
      const bool first = board.rank() == 0;
      task_.operation->combine(to_, first ? own_ : post.data, first ? post.data : own_, length_);
    } else {
      length_ <= Board::longest_in_line ? ipc::copy(to_, post.data, length_) : fetch(to_, post.data, length_);
    }
    board.consume(post);
    board.all_have_begun();
  }
  board.pass_operation();
  return task_.end();
}

}  // namespace weft::node
