// Events are raised under a lane's lock, and perhaps by the service thread, where no callback of the program's may run.
// So each waits in the queue of every subscription that wants it, until a thread of the program lets go of a lane.
#pragma once

#include <array>
#include <deque>
#include <memory>

#include "ipc/clock.hpp"
#include "kernel/group/group.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {

enum class EventKind : std::uint8_t { message_sent, message_arrived, message_unexpected, link_broken };

// The elements, as a tool copies them. An event of a link has only the first.
struct EventData {
  int peer;
  int tag;
  MPI_Count bytes;
};

struct Event {
  EventKind kind;
  EventData data;
  ipc::Nanoseconds time;
};

class Subscription {
 public:
  struct Callback {
    MPI_T_event_cb_function* function = nullptr;
    void* state = nullptr;
  };
  static constexpr std::array safeties{MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED,
                                       MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};
  static constexpr std::size_t usual_capacity = 1 << 16;

  // An event of a communicator has its context, and tells of one of its `peers`. Any other tells of a rank in the job.
  Subscription(MPI_T_event_registration handle, EventKind kind, Context context, Ref<const Group> peers)
      : handle_(handle), kind_(kind), context_(context), peers_(std::move(peers)) {}

  // `level` is a place in `safeties`.
  void set_callback(std::size_t level, Callback callback);
  void set_dropped_handler(MPI_T_event_dropped_cb_function* handler);
  // How many events may wait. Later ones are dropped.
  void set_capacity(std::size_t capacity);
  std::size_t capacity() const;

 private:
  friend class Subscriptions;

  MPI_T_event_registration handle_;
  EventKind kind_;
  Context context_;
  Ref<const Group> peers_;
  Observer observer_;
  std::array<Callback, safeties.size()> callbacks_{};
  MPI_T_event_dropped_cb_function* dropped_handler_ = nullptr;
  std::size_t capacity_ = usual_capacity;
  std::deque<Event> waiting_;
  MPI_Count dropped_ = 0;
  // Once it has been ended.
  bool ended_ = false;
  MPI_T_event_free_cb_function* farewell_ = nullptr;
  void* farewell_state_ = nullptr;
};

void subscribe(std::shared_ptr<Subscription> subscription);
// It gets no new events. `farewell` may be null, and is called after its last callback.
void unsubscribe(Subscription& subscription, MPI_T_event_free_cb_function* farewell, void* state);

struct EventDetails {
  int tag = 0;
  Bytes bytes = 0;
};
void raise_event(EventKind kind, Context context, ProcessName peer, EventDetails details = {});

// Runs the callbacks that are safe under `required`, one at a time in the whole process. Needs no lane held.
void deliver_events(MPI_T_cb_safety required);
// Null unless this thread is in a callback for it.
const Event* event_of(MPI_T_event_instance instance);

// While one lives, its thread runs no callback.
class NoCallbacks {
 public:
  NoCallbacks();
  NoCallbacks(const NoCallbacks&) = delete;
  ~NoCallbacks();
};

}  // namespace weft
