#include "kernel/communicator/notes.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <condition_variable>
#include <list>
#include <mutex>

#include "kernel/communicator/context_block.hpp"
#include "kernel/messaging/waiting.hpp"

namespace weft {
namespace {

// A note is two messages: this, and then its subject and body under a tag that keeps other threads' notes apart.
struct Announcement {
  JobId job;
  Rank rank;
  Tag text_tag;
  Bytes subject_size;
  Bytes body_size;
};
constexpr Tag announcement_tag{INT_MAX};

struct Note {
  ProcessName from;
  std::string subject;
  std::string body;
};

// `post` starts a send or a receive, and gives its request or null.
void complete(auto post) {
  Lane& lane = lane_at(lane_of(notes_context));
  std::unique_lock lock(lane);
  Request* request = post(lane);
  if (request == nullptr) return;
  lock.unlock();
  wait_for(*request);
  lock.lock();
  lane.release(*request);
}

void send(const Buffer& from, ProcessName to, Tag tag) {
  complete([&](Lane& lane) { return lane.send(from, to, {notes_context, joined_job()->self.rank, tag}); });
}

void receive(const Buffer& into, Rank source, Tag tag) {
  complete([&](Lane& lane) { return &lane.receive(into, {notes_context, source, tag}); });
}

Note receive_any_note() {
  Announcement heard{};
  receive({&heard, sizeof heard}, any_source, announcement_tag);
  std::string text(heard.subject_size + heard.body_size, '\0');
  receive({text.data(), std::ssize(text)}, heard.rank, heard.text_tag);
  return {{heard.job, heard.rank}, text.substr(0, heard.subject_size), text.substr(heard.subject_size)};
}

// No tag can stand for a subject exactly, so one waiting thread at a time receives all notes, and sorts them here.
class Pigeonholes {
 public:
  std::string await(ProcessName from, std::string_view subject) {
    const auto awaited = [&](const Note& note) { return note.from == from && note.subject == subject; };
    std::unique_lock lock(mutex_);
    auto found = std::ranges::find_if(notes_, awaited);
    for (; found == notes_.end(); found = std::ranges::find_if(notes_, awaited)) {
      if (receiving_) {
        sorted_.wait(lock);
        continue;
      }
      receiving_ = true;
      lock.unlock();
      Note note = receive_any_note();
      lock.lock();
      receiving_ = false;
      notes_.push_back(std::move(note));
      sorted_.notify_all();
    }
    std::string body = std::move(found->body);
    notes_.erase(found);
    return body;
  }

 private:
  std::mutex mutex_;
  std::condition_variable sorted_;
  std::list<Note> notes_;
  bool receiving_ = false;
};

constinit std::atomic<unsigned> notes_sent = 0;

}  // namespace

void send_note(ProcessName to, std::string_view subject, std::string_view body) {
  const ProcessName self = joined_job()->self;
  const Tag text_tag{static_cast<int>(notes_sent++ % number(announcement_tag))};
  const Announcement announcement{self.job, self.rank, text_tag, std::ssize(subject), std::ssize(body)};
  const std::string text = std::string(subject).append(body);
  send({&announcement, sizeof announcement}, to, announcement_tag);
  send({text.data(), std::ssize(text)}, to, text_tag);
}

std::string await_note(ProcessName from, std::string_view subject) {
  static auto& pigeonholes = *new Pigeonholes;
  return pigeonholes.await(from, subject);
}

}  // namespace weft
