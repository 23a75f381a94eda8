// Recorder keeps a rank's events in a buffer of fixed size, which spills into a nameless file, and counts its traffic.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "ipc/clock.hpp"
#include "ipc/descriptor.hpp"
#include "schemas/hook.h"

namespace weft::trace {

using ipc::Nanoseconds;

// Only the process that wrote it reads it back.
struct Event {
  enum class Kind : std::uint8_t { stay, departure, receipt };

  const char* name;
  Nanoseconds time;
  union {
    Nanoseconds ended;  // of a stay
    std::uint64_t message;
  };
  std::int64_t bytes = 0;
  std::int32_t peer = WEFT_HOOK_NO_PEER;
  std::int32_t tag = -1;
  std::int32_t calls = 1;  // that a stay stands for
  std::uint16_t thread = 0;
  Kind kind = Kind::stay;
};
static_assert(sizeof(Event) == 48, "the descriptor tells users so");

enum class Way : std::int32_t { point_to_point, collective, put, get };

struct Traffic {
  Way way;
  std::int32_t from;
  std::int32_t to;
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
};

// What a recorder has held.
struct Recording {
  // Gives the events piece by piece, in the order in which they ended.
  void read(const std::function<void(std::span<const Event>)>& take);

  ipc::Descriptor spool;
  std::int64_t spooled = 0;  // events
  std::vector<Event> latest;
  std::map<std::pair<Way, std::int32_t>, Traffic> traffic;  // by peer
  std::int64_t dropped = 0;
  std::string why_dropped;
};

// Gives this thread a number of its own. What Weft's threads do for the program counts as its first thread's.
void note_program_thread();

class Recorder {
 public:
  explicit Recorder(std::int64_t limit) : limit_(limit / std::int64_t{sizeof(Event)}) {}

  void add_stay(const char* name, Nanoseconds began, Nanoseconds ended);
  void add(const weft_hook_call& call);
  void add(Event::Kind kind, const weft_hook_message& message);
  // Begins afresh. `rank` is this one's.
  Recording take(std::int32_t rank);

 private:
  enum class Role : std::uint8_t { unknown, ordinary, polls, puts, gets, controls };

  static Role role_of(std::string_view call);
  void append(Event event);
  void spill();
  void count(Way way, std::int32_t peer, std::int64_t bytes);

  const std::int64_t limit_;
  std::mutex mutex_;
  std::array<Role, WEFT_HOOK_CALL_LIMIT> roles_{};
  bool paused_ = false;
  Recording recording_;
};

}  // namespace weft::trace
