// Board is one rank's use of an arena: it posts data in rounds, finds the posts of others, and says how far it has
// read. A post describes itself, and an operation owes nothing to the one before. So ranks that disagree on a length,
// or that leave an operation out, are in step again for the next.
#pragma once

#include <array>
#include <compare>
#include <vector>

#include "ipc/prefetch.hpp"
#include "plugins/collective/node/tuning.hpp"
#include "schemas/sharing.h"

namespace weft::node {

// How many heads a reader fetches ahead of their use.
constexpr int prefetched_heads = 8;
// And how much of a payload: as many lines as a core has misses in flight.
constexpr Bytes longest_foreseen = 1024;

struct Position {
  std::uint64_t operation;
  std::int64_t round;

  friend auto operator<=>(const Position&, const Position&) = default;
};

// A post as its reader sees it. Length and piece are set by a head alone.
struct Post {
  const std::byte* data;
  Bytes length;
  Bytes piece;
  bool in_line;  // then both are the length of the whole payload
  bool gift;
  bool loans;
};

// How a sleeping member is woken.
struct Alarm {
  decltype(weft_sharing_services::wake) wake;
  std::vector<weft_peer> members;
  std::uint64_t context;
};

class Board {
 public:
  static constexpr Bytes longest_in_line = sizeof(Head::bytes);
  static constexpr Bytes longest_in_duet = sizeof(Duet::Voice::bytes);

  Board(const Arena& arena, int rank, const Tuning& tuning, Alarm alarm);

  const Arena& arena() const { return arena_; }
  int rank() const { return rank_; }
  int size() const { return arena_.ranks(); }
  weft_peer member(int rank) const { return alarm_.members[rank]; }
  void open(std::uint64_t operation) { operation_ = operation; }
  // The buffers of this operation stay this rank's, as it writes to them again after they have been read.
  void give_nothing() { keeps_in_ = operation_ + 1; }

  // Each of these gives room for the payload of a post, which must be published before the next claim; or null while
  // others are still reading what lies there.
  std::byte* claim_in_line(Track track) { return head_is_free(track) ? take_head(track).bytes : nullptr; }
  // The duet pays only if the answer follows at once. Otherwise the other rank's polling takes the line back first.
  std::byte* claim_in_duet() { return voice_is_free() ? take_voice().bytes : claim_in_line(Track::data); }
  std::byte* claim_head(Track track, Bytes size, Bytes length, Bytes piece);
  std::byte* claim_sequel(std::int64_t round);

  bool takes_turns() const { return heard_; }
  bool claimed_gift() const { return claimed_.gift; }

  void publish_in_line(Bytes size) { publish_head(static_cast<std::uint8_t>(size)); }
  void publish_outside(bool loans = false);
  void publish_sequel(Track track, std::int64_t round);
  // For a result that lies in the buffer of this rank's data of that round.
  bool may_post_result(std::int64_t round);
  void post_result(std::int64_t round, const std::byte* payload);

  // These fill in `post` if it is there.
  bool find_head(int writer, Track track, Post& post) {
    const Head& head = arena_.desk(writer).heads[index(track)][slot()];
    const std::uint64_t stamp = head.stamp.load(std::memory_order_acquire);
    if (stamp >> 8 != operation_ + 1) {
      caught_up_in_ = operation_;
      return duet_ != nullptr ? find_in_duet(post) : awaits(writer);
    }
    if (const std::uint8_t label = stamp; label != Head::outside) {
      post = {head.bytes, label, label, true, false};
    } else {
      const Head::Notice& notice = head.notice;
      post = {arena_.at(notice.address.offset),
              notice.length,
              notice.piece,
              false,
              notice.address.gift,
              notice.address.loans};
    }
    if (operation_ > caught_up_in_ + 1) read_ahead(writer, post);
    return heard_ = true;
  }
  bool find_in_duet(Post& post) {
    for (const Duet::Voice& voice : duet_->voices[rank_ ^ 1]) {
      const std::uint64_t stamp = voice.stamp.load(std::memory_order_acquire);
      if (stamp >> 8 != operation_ + 1) continue;
      const std::uint8_t label = stamp;
      post = {voice.bytes, label, label, true, false};
      return heard_ = true;
    }
    return awaits(rank_ ^ 1);
  }
  bool find_sequel(int writer, Track track, std::int64_t round, Post& post);
  void prefetch_head(int writer) const {
    ipc::prefetch_to_read(&arena_.desk(writer).heads[index(Track::data)][slot()]);
  }
  void prefetch_sequel(int writer, std::int64_t round) const {
    ipc::prefetch_to_read(&arena_.desk(writer).sequels[index(Track::data)][round % sequel_count]);
  }
  // In an exchange, the other of two ranks writes to the buffer that it was given in the one before. Fetching that
  // while waiting for its head lets the two misses overlap.
  void prefetch_answer(Bytes length) const {
    for (Bytes at = 0; at < length; at += ipc::cache_line) ipc::prefetch_to_write(arena_.at(given_before_ + at));
  }
  // Fetches the duet ready for writing, as its reader is the next to write.
  void prefetch_duet() const { ipc::prefetch_to_write(duet_); }
  // Whether the writer has left the operation without posting that head. It costs the writer a cache miss.
  bool has_left(int writer, Track track);

  // The reader has no more use for the payload.
  void consume(const Post& post) {
    if (!post.gift) return;
    Holding& holding = stock_[stock_size_++];
    holding.offset = arena_.offset_of(post.data);
    holding.read_until = {};
  }
  // All others are known to have begun this operation, which spares asking them how far they have read.
  void all_have_begun() {
    if (horizon_.operation < operation_) horizon_ = {operation_, 0};
  }
  // This rank wants nothing more of the rounds before `round`.
  void pass_rounds(std::int64_t round);
  // Nor of the whole operation. Its own heads must have been posted, if they ever will be.
  void pass_operation() {
    // In this order, whoever reads the two in the other sees no more than is true.
    own_.passed_round.store(0, std::memory_order_release);
    own_.passed_operation.store(operation_ + 1, std::memory_order_release);
    ring();
  }

  // A reader that cannot copy a loan refuses it before passing the first round.
  void refuse_loan(int lender) { arena_.desk(lender).refused.store(operation_ + 1, std::memory_order_relaxed); }
  bool loans_are_returned() { return all_passed({operation_, 1}); }
  bool loan_was_refused() const { return own_.refused.load(std::memory_order_relaxed) == operation_ + 1; }
  // From now on the program may change what was lent, so a reader asks once it has copied.
  void recall_loans() { own_.recalled = operation_ + 1; }
  bool is_recalled(int lender) const { return arena_.desk(lender).recalled == operation_ + 1; }

  // Has this rank woken by the one whom the latest claim or find waited for. Look once more afterwards.
  void ask_to_be_woken();

 private:
  // A buffer that this rank may write once all have passed `read_until`.
  struct Holding {
    Bytes offset;
    Position read_until;
    Bytes used;  // until then
  };
  static constexpr int most_holdings = 32;
  static constexpr int write_lead = 6;

  static constexpr int index(Track track) { return static_cast<int>(track); }
  // Of the head for this operation, or for a later one.
  std::size_t slot(int ahead = 0) const { return (operation_ + ahead) & head_mask_; }

  bool awaits(int rank) {
    awaited_[reading] = rank;
    return false;
  }
  bool all_passed(Position position) { return position <= horizon_ || widen_horizon(position); }
  bool widen_horizon(Position needed);
  bool head_is_free(Track track) {
    const std::uint64_t needed = heads_used_[slot()][index(track)];
    return needed <= horizon_.operation || wait_for_readers(needed);
  }
  bool wait_for_readers(std::uint64_t operation);
  void read_ahead(int writer, const Post& post) const;
  Head& take_head(Track track) {
    Head& head = own_.heads[index(track)][slot()];
    heads_used_[slot()][index(track)] = operation_ + 1;
    stamp_ = &head.stamp;
    // Its readers still hold the line from its last use.
    const std::size_t later = slot(write_lead);
    if (heads_used_[later][index(track)] <= horizon_.operation)
      ipc::prefetch_to_write(&own_.heads[index(track)][later]);
    return head;
  }
  // The duet is for ranks that take turns. One that only writes would be held up by it.
  bool voice_is_free() const { return duet_ != nullptr && heard_ && voices_used_[voice_] <= horizon_.operation; }
  Duet::Voice& take_voice() {
    Duet::Voice& voice = duet_->voices[rank_][voice_];
    voices_used_[voice_] = operation_ + 1;
    voice_ ^= 1;
    stamp_ = &voice.stamp;
    return voice;
  }
  bool take_note(Bytes size);
  bool take_buffer(std::int64_t round, Bytes size);
  bool has_room(const Holding& holding, Bytes size) const;
  bool take_rest_of(Holding& holding, Bytes size);
  bool take_any_rest(Bytes size);
  void publish_head(std::uint8_t label) {
    stamp_->store((operation_ + 1) << 8 | label, std::memory_order_release);
    caught_up_in_ = operation_;
    heard_ = false;
    ring();
  }
  // No fence: a sleeper looks again after asking, and its first nap is short.
  void ring() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (own_.awaited.load(std::memory_order_relaxed)) [[unlikely]] {
      wake_sleepers();
    }
  }
  void wake_sleepers();

  Arena arena_;
  int rank_;
  Desk& own_;
  Duet* duet_;  // null unless there are two ranks
  std::uint32_t head_mask_;
  bool crowded_;
  std::uint64_t operation_ = 0;
  Position horizon_{};              // all others have passed it
  bool heard_ = false;              // it has found a head since it last posted one, so the ranks are taking turns
  std::uint64_t caught_up_in_ = 0;  // the latest operation in which it posted a head, or had to wait for one
  std::uint64_t keeps_in_ = 0;      // the operation after the latest that gave nothing
  int voice_ = 0;
  // What was claimed last.
  std::atomic<std::uint64_t>* stamp_ = nullptr;
  Track claimed_track_ = Track::data;
  Address claimed_{};
  Bytes claimed_length_ = 0;
  Bytes claimed_piece_ = 0;
  // A rank may be waiting for one to post and for another to read.
  enum Want : std::uint8_t { reading, writing };
  std::array<int, 2> awaited_;

  // The position that frees each: the operation after the one that last used it, or the round.
  std::array<std::uint64_t, 2> voices_used_{};
  std::vector<std::array<std::uint64_t, track_count>> heads_used_;
  std::array<std::uint64_t, note_count> notes_used_{};
  std::array<std::array<Position, sequel_count>, track_count> sequels_used_{};
  std::array<Holding, most_holdings> stock_{};
  int stock_size_;
  Holding* filling_ = nullptr;  // takes the next payloads too, while they fit
  Bytes given_last_;
  Bytes given_before_;
  Alarm alarm_;
};

}  // namespace weft::node
