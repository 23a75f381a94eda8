#include "kernel/tool/events.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernel/control/job.hpp"

namespace weft {
namespace {

constinit std::mutex mutex;  // for all subscriptions; taken after any lane
constinit std::atomic<bool> subscribed = false;
constinit thread_local int bars = 0;
constinit thread_local const Event* present = nullptr;

}  // namespace

class Subscriptions {
 public:
  static Subscriptions& all() {
    static auto& subscriptions = *new Subscriptions;
    return subscriptions;
  }

  void add(std::shared_ptr<Subscription> subscription) {
    const std::lock_guard lock(mutex);
    list_.push_back(std::move(subscription));
    subscribed = true;
  }

  static void end(Subscription& subscription, MPI_T_event_free_cb_function* farewell, void* state) {
    const std::lock_guard lock(mutex);
    subscription.ended_ = true;
    subscription.farewell_ = farewell;
    subscription.farewell_state_ = state;
  }

  void raise(EventKind kind, Context context, ProcessName peer, EventDetails details) {
    const std::lock_guard lock(mutex);
    for (const auto& each : list_) {
      if (each->kind_ != kind || each->context_ != context || each->ended_) continue;
      if (callback_of(*each, MPI_T_CB_REQUIRE_NONE).function == nullptr) continue;
      // Those that follow a dropped one are dropped too until it has been reported, which keeps the report in order.
      if (each->dropped_ > 0 || each->waiting_.size() >= each->capacity_) {
        ++each->dropped_;
      } else {
        each->waiting_.push_back({kind, {rank_for(*each, peer), details.tag, details.bytes}, ipc::now()});
      }
    }
  }

  void deliver(MPI_T_cb_safety required) {
    std::unique_lock lock(mutex);
    // The thread that is at it will also see what has been raised since.
    if (std::exchange(delivering_, true)) return;
    while (const std::shared_ptr<Subscription> next = find_next(required)) serve(*next, required, lock);
    delivering_ = false;
  }

 private:
  static int rank_for(const Subscription& subscription, ProcessName peer) {
    if (!subscription.peers_) return peer.job == joined_job()->self.job ? number(peer.rank) : MPI_UNDEFINED;
    return number(subscription.peers_->rank_of(peer).value_or(Rank{MPI_UNDEFINED}));
  }

  // The one that promises no more than it must.
  static Subscription::Callback callback_of(const Subscription& subscription, MPI_T_cb_safety required) {
    for (std::size_t level = 0; level < Subscription::safeties.size(); ++level) {
      const Subscription::Callback& callback = subscription.callbacks_[level];
      if (Subscription::safeties[level] >= required && callback.function != nullptr) return callback;
    }
    return {};
  }

  // The one with the oldest event, so that callbacks run in the order of their timestamps.
  std::shared_ptr<Subscription> find_next(MPI_T_cb_safety required) const {
    std::shared_ptr<Subscription> oldest;
    for (const auto& each : list_) {
      const bool callable = callback_of(*each, required).function != nullptr;
      if (callable && !each->waiting_.empty()) {
        if (!oldest || each->waiting_.front().time < oldest->waiting_.front().time) oldest = each;
      } else if (each->ended_ || (callable && each->dropped_ > 0)) {
        return each;
      }
    }
    return oldest;
  }

  // Makes one call.
  void serve(Subscription& subscription, MPI_T_cb_safety required, std::unique_lock<std::mutex>& lock) {
    const Subscription::Callback callback = callback_of(subscription, required);
    const MPI_T_event_registration handle = subscription.handle_;
    if (callback.function == nullptr) subscription.dropped_ += std::ssize(std::exchange(subscription.waiting_, {}));
    if (!subscription.waiting_.empty()) {
      Event event = subscription.waiting_.front();
      subscription.waiting_.pop_front();
      lock.unlock();
      present = &event;
      callback.function(reinterpret_cast<MPI_T_event_instance>(&event), handle, required, callback.state);
      present = nullptr;
    } else if (const MPI_Count dropped = std::exchange(subscription.dropped_, 0); dropped > 0) {
      auto* const handler = subscription.dropped_handler_;
      lock.unlock();
      if (handler != nullptr) handler(dropped, handle, 0, required, callback.state);
    } else {
      std::erase_if(list_, [&](const auto& each) { return each.get() == &subscription; });
      subscribed = !list_.empty();
      lock.unlock();
      if (subscription.farewell_ != nullptr) subscription.farewell_(handle, required, subscription.farewell_state_);
    }
    lock.lock();
  }

  std::vector<std::shared_ptr<Subscription>> list_;
  bool delivering_ = false;
};

void Subscription::set_callback(std::size_t level, Callback callback) {
  const std::lock_guard lock(mutex);
  callbacks_[level] = callback;
}

void Subscription::set_dropped_handler(MPI_T_event_dropped_cb_function* handler) {
  const std::lock_guard lock(mutex);
  dropped_handler_ = handler;
}

void Subscription::set_capacity(std::size_t capacity) {
  const std::lock_guard lock(mutex);
  capacity_ = capacity;
}

std::size_t Subscription::capacity() const {
  const std::lock_guard lock(mutex);
  return capacity_;
}

void subscribe(std::shared_ptr<Subscription> subscription) { Subscriptions::all().add(std::move(subscription)); }

void unsubscribe(Subscription& subscription, MPI_T_event_free_cb_function* farewell, void* state) {
  Subscriptions::end(subscription, farewell, state);
}

void raise_event(EventKind kind, Context context, ProcessName peer, EventDetails details) {
  if (subscribed) Subscriptions::all().raise(kind, context, peer, details);
}

void deliver_events(MPI_T_cb_safety required) {
  if (subscribed && bars == 0) Subscriptions::all().deliver(required);
}

const Event* event_of(MPI_T_event_instance instance) {
  return reinterpret_cast<const Event*>(instance) == present ? present : nullptr;
}

NoCallbacks::NoCallbacks() { ++bars; }
NoCallbacks::~NoCallbacks() { --bars; }

}  // namespace weft
