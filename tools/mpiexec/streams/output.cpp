#include "tools/mpiexec/streams/output.hpp"

#include <unistd.h>

#include <array>
#include <utility>

#include "tools/mpiexec/streams/channel.hpp"

namespace weft::launch {

Output::Output(EventLoop& loop, Destination& destination, std::function<void(int)> passed_on)
    : loop_(loop), destination_(destination), passed_on_(std::move(passed_on)) {
  destination_.has_room = [this] { forward(); };
}

ipc::Descriptor Output::open_stream(std::string label) {
  Channel channel = destination_.terminal ? open_terminal(*destination_.terminal) : open_pipe();
  const int source = merger_.add_source(std::move(label));
  streams_.emplace(source, std::move(channel.reading));
  watch(source);
  return std::move(channel.writing);
}

void Output::print(std::string_view text) {
  const int source = merger_.add_source("");
  merger_.add_text(source, text, Clock::now());
  merger_.close(source);
  forward();
}

void Output::relay(int child, std::string_view text) {
  if (!relays_.contains(child)) relays_[child] = merger_.add_source("");
  merger_.add_text(relays_[child], text, Clock::now());
  creditors_.push_back(child);
  forward();
}

void Output::end_relay(int child) {
  if (relays_.contains(child)) merger_.close(relays_[child]);
  forward();
}

// A process outside the job may have been handed a stream, so its end of file cannot be waited for.
void Output::finish() {
  finishing_ = true;
  forward();
}

void Output::watch(int source) {
  loop_.watch(streams_.at(source).get(), [this, source] {
    read(source);
    forward();
  });
}

bool Output::read(int source) {
  if (merger_.full(source)) return false;
  const int stream = streams_.at(source).get();
  std::array<char, LineMerger::held_limit> text;
  const ssize_t length = ::read(stream, text.data(), text.size());
  if (length > 0) {
    merger_.add_text(source, std::string_view(text.data(), length), Clock::now());
    if (!merger_.full(source)) return true;
    loop_.forget(stream);
    paused_.push_back(source);
  } else if (length == 0 || errno != EAGAIN || finishing_) {
    loop_.forget(stream);
    streams_.erase(source);
    merger_.close(source);
  }
  return false;
}

void Output::forward() {
  while (destination_.flush()) {
    if (std::exchange(stalled_, false)) merger_.excuse_delay(Clock::now());
    for (auto stream = streams_.begin(); finishing_ && stream != streams_.end();) {
      for (const int source = (stream++)->first; read(source);) continue;
    }
    const std::optional<Clock::time_point> next = merger_.release(Clock::now(), destination_.queue());
    std::erase_if(paused_, [this](int source) {
      if (!merger_.full(source)) watch(source);
      return !merger_.full(source);
    });
    std::erase_if(creditors_, [this](int child) {
      if (!merger_.full(relays_[child])) passed_on_(child);
      return !merger_.full(relays_[child]);
    });
    if (destination_.idle()) {
      if (next) forward_at(*next);
      return;
    }
  }
  stalled_ = true;
}

void Output::forward_at(Clock::time_point time) {
  if (time >= next_forward_) return;
  next_forward_ = time;
  loop_.after(time - Clock::now(), [this, time] {
    if (time != next_forward_) return;
    next_forward_ = Clock::time_point::max();
    forward();
  });
}

}  // namespace weft::launch
