// LineMerger joins the text of many sources so that no line holds text of two, however long the lines are.
//
// An unfinished line is held back for a moment. If it stays unfinished, as a prompt does, or grows large, it is let out
// and becomes the open line, which the other sources wait for. If they wait too long, a newline ends it.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace weft::launch {

class LineMerger {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::size_t held_limit = 64 << 10;
  static constexpr std::chrono::milliseconds prompt_delay{20};  // too short to notice
  static constexpr std::chrono::seconds idle_patience{1};       // for an open line that has stopped growing
  static constexpr std::chrono::seconds total_patience{5};      // for one that keeps growing

  // `label` begins each of the source's lines. Sources are numbered from 0.
  int add_source(std::string label);
  void add_text(int source, std::string_view text, Time now);
  void close(int source) { sources_[source].closed = true; }
  // Memory stays bounded if a full source is given no more text.
  bool full(int source) const { return sources_[source].held.size() >= held_limit; }
  bool empty() const { return holders_.empty(); }

  // Appends to `output` all that may go out now. Returns when more may, even if nothing is added.
  std::optional<Time> release(Time now, std::string& output);
  // The reader has held everything up until now, which is not the open line's fault.
  void excuse_delay(Time now);

 private:
  struct Source {
    std::string label;
    std::string held;
    Time held_since;
    bool closed = false;
  };
  struct OpenLine {
    int source;
    std::size_t length = 0;
    Time grew;
    std::optional<Time> awaited_since;
  };

  void emit(int source, std::size_t length, Time now, std::string& output);
  // Until when `source` must wait for the open line.
  Time turn_of(int source, Time now);

  std::vector<Source> sources_;
  std::deque<int> holders_;  // the sources that hold text, longest waiting first
  std::optional<OpenLine> open_;
};

}  // namespace weft::launch
