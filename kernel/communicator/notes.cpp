#include "kernel/communicator/notes.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "kernel/communicator/context_block.hpp"
#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/messaging/waiting.hpp"

namespace weft {
namespace {

// A note is one message: this, its subject and its body. Its envelope says nothing, for ranks differ only within a job.
struct Letterhead {
  JobId job;
  Rank rank;
  std::uint32_t subject_size;
};

struct Note {
  ProcessName from;
  std::string subject;
  std::string body;
};

constexpr Envelope note_envelope{notes_context, Rank{0}, Tag{0}};

// `post` starts a send or a receive, and gives its request or null. False if the other end has failed.
bool complete(auto post) {
  Lane& lane = lane_at(lane_of(notes_context));
  std::unique_lock lock(lane);
  Request* request = post(lane);
  if (request == nullptr) return true;
  lock.unlock();
  wait_for(*request);
  lock.lock();
  const bool failed = request->failed();
  lane.release(*request);
  return !failed;
}

// Nothing if `is_in_vain` says so first.
std::optional<Note> receive_any_note(auto is_in_vain) {
  Lane& lane = lane_at(lane_of(notes_context));
  std::string text;
  // Under one lock with the look, since the note of a guest that is being forgotten goes away.
  Request* receive = nullptr;
  wait_until(lane.topic, [&] {
    const bool in_vain = has_mishaps() && is_in_vain();
    const std::lock_guard lock(lane);
    if (const Message* const message = lane.kept.find(note_envelope)) {
      text.resize(message->size);
      receive = &lane.receive({text.data(), message->size}, note_envelope);
    }
    return receive != nullptr || in_vain;
  });
  if (receive == nullptr || !complete([&](Lane& /*lane*/) { return receive; })) return std::nullopt;
  std::string_view rest = text;
  const auto head = take<Letterhead>(rest);
  return Note{{head.job, head.rank},
              std::string(rest.substr(0, head.subject_size)),
              std::string(rest.substr(head.subject_size))};
}

// No tag can stand for a subject exactly, so one waiting thread at a time receives all notes, and sorts them here.
class Pigeonholes {
 public:
  Result<std::string> await(ProcessName from, std::string_view subject, const CheckHope& check_hope) {
    const auto awaited = [&](const Note& note) { return note.from == from && note.subject == subject; };
    std::unique_lock lock(mutex_);
    const auto hope = hopes_.insert(hopes_.end(), &check_hope);
    Result<> outcome;
    while (outcome && std::ranges::none_of(notes_, awaited)) {
      const bool receives = !receiving_;
      if (receives && sort_next(lock)) continue;
      outcome = check_hope();
      if (outcome && !receives) sorted_.wait(lock);
    }
    hopes_.erase(hope);
    WEFT_TRY(outcome);
    const auto found = std::ranges::find_if(notes_, awaited);
    std::string body = std::move(found->body);
    notes_.erase(found);
    return body;
  }

 private:
  // Says whether a note came before any thread had to give up.
  bool sort_next(std::unique_lock<std::mutex>& lock) {
    receiving_ = true;
    lock.unlock();
    std::optional<Note> note = receive_any_note([this] {
      const std::lock_guard guard(mutex_);
      return std::ranges::any_of(hopes_, [](const CheckHope* check) { return !(*check)(); });
    });
    lock.lock();
    receiving_ = false;
    if (note) notes_.push_back(std::move(*note));
    sorted_.notify_all();
    return note.has_value();
  }

  std::mutex mutex_;
  std::condition_variable sorted_;
  std::list<Note> notes_;
  std::list<const CheckHope*> hopes_;  // of the threads that wait
  bool receiving_ = false;
};

}  // namespace

void send_note(ProcessName to, std::string_view subject, std::string_view body) {
  const ProcessName self = joined_job()->self;
  const Letterhead head{self.job, self.rank, static_cast<std::uint32_t>(subject.size())};
  const std::string text = bytes_of(head).append(subject).append(body);
  complete([&](Lane& lane) { return lane.send({text.data(), std::ssize(text)}, to, note_envelope); });
}

Result<std::string> await_note(ProcessName from, std::string_view subject, const CheckHope& check_hope) {
  static auto& pigeonholes = *new Pigeonholes;
  return pigeonholes.await(from, subject, check_hope);
}

}  // namespace weft
