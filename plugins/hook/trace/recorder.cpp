#include "plugins/hook/trace/recorder.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <optional>

#include "plugins/hook/output.hpp"

namespace weft::trace {
namespace {

// Writing so many takes about 0.1 ms, which hardly shows in the timeline.
constexpr std::size_t events_per_piece = 4096;
// Tests that follow each other this closely are one wait, whose thousands of slices would tell nothing more.
constexpr Nanoseconds polling_gap = 20 * ipc::microsecond;

constinit std::atomic<unsigned> threads_seen = 0;
constinit thread_local std::optional<std::uint16_t> thread_number;

std::uint16_t this_thread() { return thread_number.value_or(0); }

}  // namespace

void note_program_thread() {
  if (!thread_number) thread_number = static_cast<std::uint16_t>(threads_seen++);
}

void Recording::read(const std::function<void(std::span<const Event>)>& take) {
  std::vector<Event> piece(events_per_piece);
  const auto size = static_cast<ssize_t>(std::span(piece).size_bytes());
  for (std::int64_t done = 0; done < spooled; done += events_per_piece) {
    if (TEMP_FAILURE_RETRY(pread(spool.get(), piece.data(), size, done * off_t{sizeof(Event)})) == size) {
      take(piece);
    } else {
      dropped += events_per_piece;
      why_dropped = "its temporary file cannot be read";
    }
  }
  take(latest);
}

Recorder::Role Recorder::role_of(std::string_view call) {
  if (call.ends_with("_c")) call.remove_suffix(2);
  const auto is = [&](std::initializer_list<std::string_view> names) { return std::ranges::count(names, call) > 0; };
  if (is({"MPI_Test", "MPI_Testany", "MPI_Testall", "MPI_Testsome", "MPI_Iprobe", "MPI_Improbe", "MPI_Parrived",
          "MPI_Win_test", "MPI_Win_sync"}) ||
      call.starts_with("MPI_Request_get_status")) {
    return Role::polls;
  }
  if (is({"MPI_Put", "MPI_Rput", "MPI_Accumulate", "MPI_Raccumulate", "MPI_Get_accumulate", "MPI_Rget_accumulate",
          "MPI_Fetch_and_op", "MPI_Compare_and_swap"})) {
    return Role::puts;
  }
  if (is({"MPI_Get", "MPI_Rget"})) return Role::gets;
  return call == "MPI_Pcontrol" ? Role::controls : Role::ordinary;
}

void Recorder::add_stay(const char* name, Nanoseconds began, Nanoseconds ended) {
  const std::lock_guard lock(mutex_);
  append({.name = name, .time = began, .ended = ended});
}

void Recorder::add(const weft_hook_call& call) {
  const std::lock_guard lock(mutex_);
  Role& role = roles_[call.number];
  if (role == Role::unknown) role = role_of(call.name);
  if (role == Role::controls) paused_ = call.arguments[0] == 0;
  if (paused_) return;
  if ((role == Role::puts || role == Role::gets) && call.result == MPI_SUCCESS) {
    count(role == Role::puts ? Way::put : Way::get, call.peer, call.bytes);
  }
  if (role == Role::polls && !recording_.latest.empty()) {
    Event& last = recording_.latest.back();
    if (last.name == call.name && last.thread == this_thread() && last.peer == call.peer && last.calls < INT_MAX &&
        call.began >= last.ended && call.began - last.ended < polling_gap) {
      last.ended = call.ended;
      ++last.calls;
      return;
    }
  }
  append({.name = call.name, .time = call.began, .ended = call.ended, .bytes = call.bytes, .peer = call.peer});
}

void Recorder::add(Event::Kind kind, const weft_hook_message& message) {
  const std::lock_guard lock(mutex_);
  if (paused_) return;
  const bool departs = kind == Event::Kind::departure;
  if (departs) {
    count(message.traffic == WEFT_POINT_TO_POINT ? Way::point_to_point : Way::collective, message.peer, message.bytes);
  }
  append({.name = departs ? "send" : "receive",
          .time = message.time,
          .message = message.id,
          .bytes = message.bytes,
          .peer = message.peer,
          .tag = message.tag,
          .kind = kind});
}

void Recorder::count(Way way, std::int32_t peer, std::int64_t bytes) {
  if (peer == WEFT_HOOK_NO_PEER) return;
  Traffic& traffic = recording_.traffic.try_emplace({way, peer}, Traffic{way, peer, peer}).first->second;
  ++traffic.messages;
  traffic.bytes += bytes;
}

void Recorder::append(Event event) {
  Recording& recording = recording_;
  if (recording.dropped == 0 && recording.spooled + std::ssize(recording.latest) >= limit_) {
    recording.why_dropped = "trace_limit was reached";
  }
  if (recording.why_dropped.empty() && recording.latest.size() == events_per_piece) spill();
  if (!recording.why_dropped.empty()) {
    ++recording.dropped;
    return;
  }
  event.thread = this_thread();
  recording.latest.push_back(event);
}

void Recorder::spill() {
  Recording& recording = recording_;
  const int programs_errno = errno;
  const char* const given = std::getenv("TMPDIR");
  const char* const folder = given != nullptr && *given != '\0' ? given : "/tmp";
  if (!recording.spool) {
    std::string path = fmt::format("{}/weft-trace-XXXXXX", folder);
    recording.spool = ipc::above_standard_streams(mkostemp(path.data(), O_CLOEXEC));
    if (recording.spool) unlink(path.c_str());
  }
  const std::string_view bytes(reinterpret_cast<const char*>(recording.latest.data()),
                               std::span(recording.latest).size_bytes());
  if (recording.spool && hook::write_all(recording.spool.get(), bytes)) {
    recording.spooled += std::ssize(recording.latest);
    recording.latest.clear();
  } else {
    recording.why_dropped = fmt::format("it cannot write to {}: {}. Set TMPDIR", folder, strerrordesc_np(errno));
  }
  errno = programs_errno;
}

Recording Recorder::take(std::int32_t rank) {
  const std::lock_guard lock(mutex_);
  for (auto& [key, traffic] : recording_.traffic) (traffic.way == Way::get ? traffic.to : traffic.from) = rank;
  return std::exchange(recording_, {});
}

}  // namespace weft::trace
