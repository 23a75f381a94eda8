// Exchange holds a window's conversations: it hands them the records that arrive, and advances those that have work.
#pragma once

#include <optional>

#include "plugins/onesided/attention.hpp"
#include "plugins/onesided/caller.hpp"
#include "plugins/onesided/rank_table.hpp"
#include "plugins/onesided/server.hpp"

namespace weft::onesided {

// All that passes between this rank and one other, or itself, in messages.
struct Conversation {
  Conversation(Station& station, int rank)
      : rank(rank),
        seat(station.board.seat_of(rank)),
        neighbour(seat >= 0),
        name(services.teams->member(&station.team, rank)),
        outbox(station, rank),
        caller(station, outbox, rank),
        server(station, outbox, rank) {}

  const int rank;
  const int seat;
  const bool neighbour;
  const weft_peer name;
  Outbox outbox;
  Caller caller;
  Server server;

  // Of a neighbour.
  bool post_bit = false;  // as it was at the latest start
  Attention attention;
  RegionFinder regions;
  bool copies_refused = false;

  // Of a rank on another node.
  int posts = 0;  // that no start has used yet
  std::optional<Extent> extent;
  std::uint64_t key_asked_in = 0;  // the offer of remote memory
  bool locked_with_all = false;

  // The Exchange's.
  bool scheduled = false;
  bool touched = false;
  bool depended_on = false;
  std::uint64_t collected = 0;  // the latest fence that had a letter
};

// What a flush or a request waits for.
struct Goal {
  Conversation* target;
  Caller::Ticket ticket;
};

// Used under the team's lock, but for what says otherwise.
class Exchange : public weft_listener {
 public:
  explicit Exchange(Station& station);

  Conversation& with(int rank) { return conversations_.find_or_make(rank, station_, rank); }
  // Needs no lock. Null if there has been none.
  Conversation* find(int rank) const { return conversations_.find(rank); }

  // One of these two follows the adding of records. The first leaves them until the next poll, to gather more.
  void send_soon(Conversation& conversation) {
    if (!conversation.scheduled) schedule(conversation);
  }
  void send(Conversation& conversation);

  // Sends the record of the fence that this rank has come to, and the requests before it.
  void send_to_fence(Conversation& conversation, bool made_requests);
  // While this rank is in a fence: takes in a neighbour's letter for it, if that has come.
  void collect_letter(Conversation& from) {
    if (!station_.in_fence || !from.neighbour) return;
    const std::uint64_t fence = station_.fences + 1;
    if (from.collected == fence) return;
    const Letter& letter = station_.board.letter(from.seat, station_.board.own_seat(), fence);
    const std::uint64_t stamp = letter.stamp.load(std::memory_order_acquire);
    if (stamp / Letter::stamps_per_fence != fence) return;
    ipc::prefetch_to_write(&letter);
    from.collected = fence;
    take_message(from, {letter.records.data(), static_cast<Bytes>(stamp % Letter::stamps_per_fence)});
  }

  // Those that have had operations, until forget_settled() finds that they need no flush.
  void touch(Conversation& conversation) {
    if (!conversation.touched) remember(conversation);
  }
  const std::vector<Conversation*>& touched() const { return touched_; }
  void forget_settled();
  // Needs no lock.
  bool any_touched() const { return any_touched_.load(std::memory_order_acquire); }

  // For a broken window: this process no longer depends on any rank.
  void abandon();

  // Whether all records have left, all data has moved, and all answers have come.
  bool quiet() const { return scheduled_.empty() && dependences_ == 0; }

  // These need no lock. The second fails with the first fault that a target has reported since it was last called.
  void set_passive(bool passive) {
    if (passive != this->passive()) passive_.store(passive, std::memory_order_relaxed);
  }
  bool passive() const { return passive_.load(std::memory_order_relaxed); }
  int take_fault() { return fault_.load(std::memory_order_relaxed) == 0 ? MPI_SUCCESS : report(fault_.exchange(0)); }

  // If not, it may wake the target.
  bool reached(const Goal& goal);
  // Gives a request that is complete when the goal is reached. The lock is not held.
  int make_request(const Goal& goal, MPI_Request* request);
  bool has_requests() const { return requests_ > 0; }

 private:
  struct Request;
  using Fault = std::uint64_t;  // the target's rank above the error class

  static int report(Fault fault);
  void schedule(Conversation& conversation);
  void remember(Conversation& conversation);
  void take_message(Conversation& from, Reader records);
  void take_notice(Conversation& from, const Record& notice);
  void describe_to(Conversation& asker);
  void take_description(Conversation& from, Reader body);
  void note_fault(const Conversation& from, int error_class);
  int advance_scheduled();
  bool tend(Conversation& conversation);
  void note_dependence(Conversation& conversation);

  Station& station_;
  RankTable<Conversation> conversations_;
  std::vector<Conversation*> scheduled_;  // in the order in which they got work, which keeps locks fair
  std::vector<Conversation*> touched_;
  int dependences_ = 0;
  std::atomic<int> requests_ = 0;
  std::atomic<Fault> fault_ = 0;
  std::atomic<bool> any_touched_ = false;
  std::atomic<bool> passive_ = false;
};

}  // namespace weft::onesided
