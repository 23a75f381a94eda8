#include "kernel/hook/activity.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "ipc/message.hpp"
#include "kernel/hook/call.hpp"
#include "kernel/tool/variables.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;

// Adds up stays in calls, those that are not over among them. One word holds how many are open, and the times at
// which they ended less those at which they began, so a reader always sees the two agree.
class Stopwatch {
 public:
  struct Reading {
    Nanoseconds time;
    int open;
  };

  // Stays that overlap each count in full.
  void enter(Nanoseconds time) { word_.fetch_add(1 - shifted(time), std::memory_order_relaxed); }
  void leave(Nanoseconds time) { word_.fetch_add(shifted(time) - 1, std::memory_order_relaxed); }

  // They count as one.
  void enter_jointly(Nanoseconds time) {
    std::uint64_t word = word_.load(std::memory_order_relaxed);
    while (!word_.compare_exchange_weak(word, word + 1 - (open_in(word) == 0 ? shifted(time) : 0))) {
    }
  }
  void leave_jointly(Nanoseconds time) {
    std::uint64_t word = word_.load(std::memory_order_relaxed);
    while (!word_.compare_exchange_weak(word, word - 1 + (open_in(word) == 1 ? shifted(time) : 0))) {
    }
  }

  Reading read(int most_counted = 1 << count_bits) const {
    const std::uint64_t word = word_;
    const int open = open_in(word);
    return {static_cast<Nanoseconds>(word + std::min(open, most_counted) * shifted(ipc::now())) >> count_bits, open};
  }

 private:
  // Leaves 26 days for the total.
  static constexpr int count_bits = 12;

  static std::uint64_t shifted(Nanoseconds time) { return static_cast<std::uint64_t>(time) << count_bits; }
  static int open_in(std::uint64_t word) { return static_cast<int>(word % (1 << count_bits)); }

  std::atomic<std::uint64_t> word_ = 0;
};

struct CallMeter {
  Stopwatch stays;
  std::atomic<std::int64_t> count = 0;
  std::atomic<std::int64_t> bytes = 0;
};

struct Meter {
  // The call that was blocked when the measuring began has passed no point of entry. Its naps tell how long it lasts.
  Nanoseconds time_in_earlier_call() const {
    return earlier_calls + (no_call_yet ? static_cast<Nanoseconds>(total_of(Counter::sleep_time) - slept_before) : 0);
  }
  void close_earlier_call() {
    earlier_calls = time_in_earlier_call();
    no_call_yet = false;
  }

  Stopwatch in_mpi;
  std::array<CallMeter, WEFT_HOOK_CALL_LIMIT> calls;
  std::atomic<Nanoseconds> until = 0;  // 0 while nothing is measured
  std::atomic<bool> no_call_yet = false;

  std::mutex mutex;  // for changes of those two, and for the rest. Taken before any lane
  std::optional<CallWatcher> watcher;
  Nanoseconds since = 0;
  std::uint64_t slept_before = 0;
  Nanoseconds earlier_calls = 0;
};

// Only the service thread makes it.
constinit std::atomic<Meter*> the_meter = nullptr;

Meter* running_meter() {
  Meter* const meter = the_meter.load(std::memory_order_acquire);
  return meter != nullptr && meter->until.load(std::memory_order_relaxed) != 0 ? meter : nullptr;
}

std::int64_t level_of(std::string_view variable) {
  return static_cast<std::int64_t>(
      std::ranges::find(performance_variables(), variable, &PerformanceVariable::name)->read(std::nullopt));
}

std::int64_t count_of(Counter counter) { return static_cast<std::int64_t>(total_of(counter)); }

}  // namespace

void meter_activity_for(Nanoseconds duration) {
  if (the_meter == nullptr) the_meter = new Meter;
  Meter& meter = *the_meter;
  const std::lock_guard lock(meter.mutex);
  const Nanoseconds now = ipc::now();
  if (!meter.watcher) {
    meter.since = now;
    meter.slept_before = total_of(Counter::sleep_time);
    meter.no_call_yet = meter.in_mpi.read().open == 0;
  }
  meter.until = std::max(meter.until.load(), now + duration);
  if (!meter.watcher) meter.watcher.emplace();
}

bool meter_entry(std::int32_t call, std::int64_t bytes, Nanoseconds time) {
  Meter* const meter = running_meter();
  if (meter == nullptr) return false;
  // The time runs out here, since a process that makes no call loses nothing by being watched. A callback of the
  // program's may be making this one, so the lock is not waited for.
  if (time > meter->until.load(std::memory_order_relaxed) || meter->no_call_yet.load(std::memory_order_relaxed)) {
    if (const std::unique_lock lock(meter->mutex, std::try_to_lock); lock) {
      meter->close_earlier_call();
      if (time > meter->until) {
        meter->until = 0;
        meter->watcher.reset();
        return false;
      }
    }
  }
  meter->in_mpi.enter_jointly(time);
  meter->calls[call].stays.enter(time);
  meter->calls[call].count.fetch_add(1, std::memory_order_relaxed);
  if (bytes != 0) meter->calls[call].bytes.fetch_add(bytes, std::memory_order_relaxed);
  return true;
}

void meter_exit(std::int32_t call, Nanoseconds time) {
  Meter& meter = *the_meter.load(std::memory_order_acquire);
  meter.calls[call].stays.leave(time);
  meter.in_mpi.leave_jointly(time);
}

ActivityReport::ActivityReport() {
  Meter* const meter = running_meter();
  if (meter == nullptr) return;
  activity_.posted = level_of("posted_queue");
  activity_.unexpected = level_of("unexpected_queue");
  activity_.unexpected_bytes = level_of("unexpected_memory");
  activity_.messages_sent = count_of(Counter::messages_sent);
  activity_.bytes_sent = count_of(Counter::bytes_sent);
  activity_.messages_arrived = count_of(Counter::messages_arrived);
  activity_.bytes_arrived = count_of(Counter::bytes_arrived);
  for (std::int32_t number = 1; number < WEFT_HOOK_CALL_LIMIT && name_of_call(number) != nullptr; ++number) {
    const CallMeter& measured = meter->calls[number];
    Weft__Agent__CallActivity call = WEFT__AGENT__CALL_ACTIVITY__INIT;
    call.name = const_cast<char*>(name_of_call(number));
    call.time = measured.stays.read().time;
    call.count = measured.count;
    call.bytes = measured.bytes;
    activity_.calls_made += call.count;
    if (call.count > 0) calls_.push_back(call);
  }
  std::ranges::sort(calls_, std::greater(), &Weft__Agent__CallActivity::time);
  pointers_ = ipc::pointers_to(calls_);
  activity_.calls = pointers_.data();
  activity_.n_calls = std::min<std::size_t>(pointers_.size(), WEFT__AGENT__CALL_ACTIVITY__LIMIT__PER_RANK);

  const std::lock_guard lock(meter->mutex);
  activity_.since = meter->since;
  activity_.time_in_mpi = meter->in_mpi.read(1).time + meter->time_in_earlier_call();
  activity_.time = ipc::now();
}

}  // namespace weft
