#include "kernel/diagnosis/witness.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "ipc/message.hpp"
#include "ipc/timer.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/steering.hpp"
#include "kernel/diagnosis/account.hpp"
#include "kernel/diagnosis/doubts.hpp"
#include "kernel/diagnosis/lone_sentinel.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/node.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {
namespace {

using ipc::millisecond;
using ipc::Nanoseconds;

// A wait this long is a stall, which the agent is told of. The sweeps that follow take about another second.
constexpr Nanoseconds stall_length = 1500 * millisecond;
// Long enough for a wait that has just begun to come on record, and for a loop of tests to notice the question.
constexpr Nanoseconds shortest_detailed_hearing = 120 * millisecond;
constexpr Nanoseconds longest_hearing = ipc::second;
// Leaves room for the counts, and for the rest of the packet.
constexpr std::size_t room_for_waits = ipc::largest_packet - 1536;

// These three are read without the lock.
constinit std::atomic<std::uint32_t> open_hearing = 0;  // its number, if there is one
constinit std::atomic<Nanoseconds> review_at = ipc::never;
constinit std::atomic<std::uint64_t> movements = 0;

// A thread's own view of its wait.
struct Record {
  const Waiter* wait = nullptr;
  Nanoseconds since = 0;
  bool is_stall = false;
  bool has_moved = false;
  std::uint32_t noticed = 0;  // these are numbers of hearings
  std::uint32_t answered = 0;
};
constinit thread_local Record record;

void review_now() {
  review_at = 0;
  this_node().knock(this_node().self());
}

// Its lock is never held with a lane's.
class Witness {
 public:
  static Witness& get() {
    static auto& witness = *new Witness;
    return witness;
  }

  void enter() {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(gettid());
    ++entries_;
  }

  void note_stall() {
    const std::lock_guard lock(mutex_);
    ++stalls_;
    if (!told_) review_now();
  }

  void leave(bool was_stall) {
    const std::lock_guard lock(mutex_);
    std::erase(waiting_, gettid());
    stalls_ -= was_stall ? 1 : 0;
    ++entries_;
  }

  void answer(std::uint32_t number, Weft__Account__Wait__Manner manner, Awaited awaited, Nanoseconds since) {
    std::unique_lock lock(mutex_);
    if (number != open_hearing) return;
    const bool detailed = questions_.front().detailed();
    const bool first = !std::exchange(hearing_.has_first, true);
    lock.unlock();
    const AccountPart part = detailed ? account_for_wait(manner, awaited, ipc::now() - since, first) : AccountPart();
    const bool blocked = manner == WEFT__ACCOUNT__WAIT__MANNER__BLOCKED;
    const Doubts doubts = blocked ? doubts_about(awaited) : 0;
    lock.lock();
    if (number != open_hearing) return;
    hearing_.add(part);
    hearing_.doubts |= doubts;
    if (blocked && ++hearing_.answers >= waiting_.size()) review_now();
  }

  std::list<AccountPart>::iterator enter_port(AccountPart part) {
    const std::lock_guard lock(mutex_);
    return at_ports_.insert(at_ports_.end(), std::move(part));
  }

  void leave_port(std::list<AccountPart>::iterator part) {
    const std::lock_guard lock(mutex_);
    at_ports_.erase(part);
  }

  void ask(const Weft__Agent__Order& order) {
    const std::lock_guard lock(mutex_);
    questions_.push_back({order.serial, order.step});
    review_at = 0;
  }

  void review() {
    std::unique_lock lock(mutex_);
    review_at = ipc::never;
    if (lone_sentinel_.take_sweep()) questions_.push_back({1, WEFT__AGENT__ORDER__STEP__SWEEP});
    while (!questions_.empty()) {
      if (open_hearing == 0) open();
      if (const Nanoseconds end = end_of_hearing(); ipc::now() < end) return review_by(end);
      conclude(lock);
    }
    if (stalls_ > 0 && !told_ && settings().detect_deadlock) tell_of_stall(lock);
    review_by(lone_sentinel_.next_sweep());
  }

 private:
  struct Question {
    bool detailed() const { return step == WEFT__AGENT__ORDER__STEP__TESTIFY; }

    std::uint32_t serial;
    Weft__Agent__Order__Step step;
  };

  struct Hearing {
    void add(const AccountPart& part) {
      if (account.size() + part.size() > room_for_waits) {
        ++omitted;
      } else {
        account.insert(account.end(), part.begin(), part.end());
      }
    }

    Nanoseconds opened_at = 0;
    std::size_t answers = 0;  // of waits on record
    bool has_first = false;
    Doubts doubts = 0;
    AccountPart account;
    std::int64_t omitted = 0;
  };

  static void review_by(Nanoseconds time) { review_at = std::min(review_at.load(), time); }

  void open() {
    hearing_ = {.opened_at = ipc::now()};
    open_hearing = ++hearings_;
  }

  Nanoseconds end_of_hearing() const {
    if (hearing_.answers < waiting_.size()) {
      // A wait that ends says nothing, so look again.
      return std::min(hearing_.opened_at + longest_hearing, ipc::now() + shortest_detailed_hearing);
    }
    return hearing_.opened_at + (questions_.front().detailed() ? shortest_detailed_hearing : 0);
  }

  void conclude(std::unique_lock<std::mutex>& lock) {
    open_hearing = 0;
    const Question question = questions_.front();
    questions_.pop_front();
    Hearing hearing = std::move(hearing_);
    for (const AccountPart& part : at_ports_) hearing.add(part);
    const std::vector<pid_t> waiting = waiting_;
    Weft__Agent__Testimony testimony = WEFT__AGENT__TESTIMONY__INIT;
    testimony.stalled = stalls_ > 0 && settings().detect_deadlock;
    if (!at_ports_.empty()) hearing.doubts |= WEFT__AGENT__TESTIMONY__DOUBT__OTHER_JOB;
    const std::uint64_t entries = entries_;
    lock.unlock();

    // A rank that computes is spared all of this.
    if (!waiting.empty()) examine(testimony, waiting, question.step == WEFT__AGENT__ORDER__STEP__SWEEP_ANEW);
    if (question.detailed()) {
      const AccountPart rest = close_account(hearing.omitted);
      hearing.account.insert(hearing.account.end(), rest.begin(), rest.end());
      testimony.account = {hearing.account.size(), hearing.account.data()};
    }

    lock.lock();
    testimony.doubts |= hearing.doubts;
    if (waiting.empty() || hearing.answers < waiting.size() || entries_ != entries) {
      testimony.doubts |= WEFT__AGENT__TESTIMONY__DOUBT__ACTIVE;
    }
    testimony.entries = entries_;
    told_ = testimony.stalled != 0;
    send(testimony, question.serial, lock);
  }

  static void examine(Weft__Agent__Testimony& testimony, std::span<const pid_t> waiting, bool anew) {
    // The threads come first: one that has gone by then has left its traces in the lanes.
    const Evidence threads = examine_threads(waiting);
    const Evidence lanes = examine_lanes(anew);
    testimony.doubts = threads.doubts | lanes.doubts | examine_process();
    testimony.movements = threads.movements + lanes.movements + movements;
    if (is_busy(threads)) testimony.stalled = 0;
  }

  static bool is_busy(const Evidence& threads) {
    return (threads.doubts & WEFT__AGENT__TESTIMONY__DOUBT__BUSY_THREAD) != 0;
  }

  // A program that keeps one thread in a receive while the others compute is not worth a sweep.
  void tell_of_stall(std::unique_lock<std::mutex>& lock) {
    const std::vector<pid_t> waiting = waiting_;
    lock.unlock();
    const bool busy = is_busy(examine_threads(waiting));
    lock.lock();
    if (busy) return review_by(ipc::now() + stall_length / 2);
    told_ = true;
    Weft__Agent__Testimony testimony = WEFT__AGENT__TESTIMONY__INIT;
    testimony.stalled = 1;
    send(testimony, 0, lock);
  }

  void send(Weft__Agent__Testimony& testimony, std::uint32_t serial, std::unique_lock<std::mutex>& lock) {
    Weft__Agent__Outcome outcome = WEFT__AGENT__OUTCOME__INIT;
    outcome.serial = serial;
    outcome.testimony = &testimony;
    lock.unlock();
    LoneSentinel::is_needed() ? lone_sentinel_.hear(testimony, serial != 0) : send_to_agent(outcome.base);
    lock.lock();
  }

  std::mutex mutex_;
  std::vector<pid_t> waiting_;  // the threads whose waits are on record
  std::list<AccountPart> at_ports_;
  int stalls_ = 0;
  std::uint64_t entries_ = 0;  // counts the waits that have come on record, and those that have ended
  bool told_ = false;          // the agent takes this process for stalled
  std::deque<Question> questions_;
  Hearing hearing_;  // of the first of them
  std::uint32_t hearings_ = 0;
  LoneSentinel lone_sentinel_;
};

}  // namespace

// Without memory there is no answer, and so no verdict.
void note_vain_nap(const Waiter& wait, Awaited awaited, Nanoseconds since) noexcept try {
  if (record.wait == nullptr) {
    Witness::get().enter();
    record = {&wait, since};
  }
  if (record.wait != &wait) return;
  if (std::exchange(record.has_moved, false)) ++movements;
  if (!record.is_stall && ipc::now() - record.since >= stall_length) {
    record.is_stall = true;
    Witness::get().note_stall();
  }
  // The poll before this call may have begun before the question came. That before the next cannot.
  const std::uint32_t hearing = open_hearing;
  if (std::exchange(record.noticed, hearing) != hearing || hearing == 0) return;
  if (std::exchange(record.answered, hearing) == hearing) return;
  Witness::get().answer(hearing, WEFT__ACCOUNT__WAIT__MANNER__BLOCKED, awaited, record.since);
} catch (const std::bad_alloc&) {
  return;
}

bool note_movement(const Waiter& wait) noexcept {
  if (record.wait != &wait) return false;
  // What moves from now until the next nap is counted then.
  record.has_moved = true;
  ++movements;
  return true;
}

void note_end_of_wait() noexcept {
  record.wait = nullptr;
  Witness::get().leave(record.is_stall);
}

void note_vain_tests(Nanoseconds since) noexcept try {
  const std::uint32_t hearing = open_hearing;
  if (hearing == 0 || record.wait != nullptr || std::exchange(record.answered, hearing) == hearing) return;
  Witness::get().answer(hearing, WEFT__ACCOUNT__WAIT__MANNER__POLLING, nullptr, since);
} catch (const std::bad_alloc&) {
  return;
}

WaitAtPort::WaitAtPort()
    : account_(Witness::get().enter_port(account_for_wait(WEFT__ACCOUNT__WAIT__MANNER__AT_PORT, nullptr, 0, false))) {}

WaitAtPort::~WaitAtPort() { Witness::get().leave_port(account_); }

bool put_to_witness(const Weft__Agent__Order& order) {
  if (order.step < WEFT__AGENT__ORDER__STEP__SWEEP || order.step > WEFT__AGENT__ORDER__STEP__TESTIFY) return false;
  Witness::get().ask(order);
  return true;
}

Nanoseconds next_review_of_waits() { return review_at; }

void review_waits() try { Witness::get().review(); } catch (const std::bad_alloc&) {
  return;
}

}  // namespace weft
