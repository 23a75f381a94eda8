// Caller is this rank as the origin of requests to one target. It knows which of them are complete, here and there.
#pragma once

#include <deque>
#include <optional>

#include "plugins/onesided/outbox.hpp"

namespace weft::onesided {

// One call of the program's.
struct Access {
  Kind kind;                   // put, get, accumulate or fetch
  const weft_buffer* operand;  // null if there is none
  const weft_buffer* result;   // likewise
  const Accumulation* how;     // null in a put or a get
  Bytes length;                // the packed bytes that it covers
  weft_buffer elements;        // at the target, with an offset in the window for an address

  const weft_buffer& local() const { return operand != nullptr ? *operand : *result; }
  bool is_one_run() const {
    return is_plain(elements) && (operand == nullptr || is_plain(*operand)) && (result == nullptr || is_plain(*result));
  }
};

// Used under the team's lock.
class Caller {
 public:
  // A moment in the order of requests. When it is reached, those before it no longer need the program's buffers.
  struct Ticket {
    std::uint64_t answers = 0;
    std::uint64_t moves = 0;
  };

  Caller(Station& station, Outbox& outbox, int rank) : station_(station), outbox_(outbox), rank_(rank) {}
  Caller(const Caller&) = delete;
  ~Caller();

  // Requests as much from `at` on as one record holds, and gives its length.
  Bytes request_part(const Access& access, Bytes at);
  // The same for all of a short put or accumulate, unless that would take more than the record.
  [[gnu::always_inline]] bool try_to_append(const Accumulation* how, const std::byte* operand, Bytes offset,
                                            Bytes length) {
    if (question_is_due() || congested()) return false;
    const Heading heading{how != nullptr ? Kind::accumulate : Kind::put, 0,
                          how != nullptr ? how->name : AccumulationName{},
                          static_cast<std::uint16_t>(sizeof offset + length), static_cast<std::uint16_t>(length)};
    ipc::copy(write(outbox_.add(heading), offset), operand, length);
    charged_ += Outbox::size_of(heading);
    unconfirmed_ = station_.made_requests = true;
    return true;
  }
  // These two take all of a put or a get, whose buffer stays in use. The second uses remote memory, once the target is
  // cleared. It needs a key, and one run at both ends.
  void request_long(const Access& access);
  void bypass(const Access& access);
  // The first for a plain put, whose data stays here until the next send(). So the record of a fence or a flush that
  // follows soon shares its frame, which between nodes saves a system call at each end.
  void hold_long_put(const Access& access);
  // The first for a put that leaves at once, with the question of a flush that is likely to follow.
  void request_confirmed_put(const Access& access);
  // Sends the records that there is room for, and such data. Says whether anything left.
  bool send() { return held_ ? send_held() : outbox_.send(); }
  // A request that has no body.
  void signal(Kind kind, bool flag = false);
  // Only an answer relieves congestion, so whoever is going to wait for that calls this first.
  void ask_if_due() {
    if (question_is_due()) signal(Kind::flush);
  }
  bool question_is_due() const { return charged_ - questioned_ >= bytes_per_question; }

  // Makes sure that a ticket which is taken next is reached only when all requests have taken effect.
  void confirm() {
    if (unconfirmed_) signal(Kind::flush);
  }
  // Later requests take effect after those so far, and then later bypasses do.
  void order_requests() {
    if (long_put_unconfirmed_) signal(Kind::order);
  }
  void hold_back_bypasses();
  // Whether the requests so far take effect as they arrive.
  bool prompt() const { return !long_put_unconfirmed_ && !awaits(); }
  Ticket ticket() const { return {answered_ + answers_.size(), moved_ + moves_.size()}; }
  bool reached(Ticket ticket) const { return answered_ >= ticket.answers && moved_ >= ticket.moves; }
  // What bypasses the requests is in no order with them, and may yet become one. This must be reached before a signal.
  Ticket end_of_bypass() const { return {0, end_of_bypass_}; }
  bool awaits() const { return !answers_.empty() || !moves_.empty(); }
  bool settled() const { return !unconfirmed_ && !awaits(); }
  // Whether the target is known to have granted every lock and left every fence that requests would have waited for.
  bool cleared() const { return answered_ >= cleared_at_; }
  void clear() { cleared_at_ = 0; }
  // Whether further requests must wait, so that neither side keeps more than a few of them.
  bool congested() const {
    return outbox_.parcels() > most_waiting_parcels || charged_ - discharged_ > most_outstanding;
  }

  // False if it is not the answer that is due.
  bool take_answer(const Record& answer);
  bool has_moves() const { return !moves_.empty(); }
  // Says whether any ended.
  bool advance_moves();

 private:
  // What a target may have to keep for one origin, while it waits for a lock or for room to answer. It covers a fast
  // network's round trip many times over.
  static constexpr Bytes most_outstanding = 2 << 20;
  static constexpr Bytes bytes_per_question = most_outstanding / 4;
  static constexpr std::size_t most_waiting_parcels = 8;

  struct Answer {
    weft_buffer into;  // its type is held
    Bytes at;
    Bytes length;
    Bytes charged;  // when it was asked for
  };
  // The data of a long request or of a bypass.
  struct Move {
    weft_transfer* transfer;
    weft_access access;  // of size 0 unless it is a bypass
  };

  struct Held {
    weft_buffer data;
    std::uint64_t move;  // its number
  };

  std::byte* add(const Heading& heading, const weft_buffer* into, Bytes at, Bytes length);
  std::byte* add_access(Kind kind, const Access& access, Bytes at, Bytes length, Bytes operand_size);
  void add_long(const Access& access);
  weft_transfer* begin_transfer(const weft_buffer& local, bool puts);
  bool send_held();
  weft_transfer* begin_long(const Access& access);
  void start_bypasses();
  std::uint8_t slot_of(const weft_type* type);

  Station& station_;
  Outbox& outbox_;
  int rank_;
  bool unconfirmed_ = false;  // no answer that has been asked for implies that all requests have taken effect
  bool long_put_unconfirmed_ = false;
  std::deque<Answer> answers_;
  std::deque<Move> moves_;
  std::optional<Held> held_;
  std::uint64_t answered_ = 0;
  std::uint64_t moved_ = 0;
  std::uint64_t started_ = 0;  // the moves before this one need no start
  std::uint64_t end_of_bypass_ = 0;
  std::uint64_t cleared_at_ = 0;
  // Bytes of records and of their answers: all so far, as of the latest question, and as of the latest answer.
  Bytes charged_ = 0;
  Bytes questioned_ = 0;
  Bytes discharged_ = 0;
  std::array<const weft_type*, type_slots> types_{};  // held, so that no other type can have the same address
  int next_slot_ = 0;
};

}  // namespace weft::onesided
