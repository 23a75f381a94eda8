#include "tools/mpiexec/streams/line_merger.hpp"

#include <algorithm>

namespace weft::launch {
namespace {

// Beyond this a line may well be endless, and even a slow reader does not excuse it.
constexpr std::size_t longest_excused_line = 64 << 20;

// The length of text up to and including a newline that was searched for; 0 if there was none.
std::size_t through(std::size_t newline) { return newline == std::string::npos ? 0 : newline + 1; }

}  // namespace

int LineMerger::add_source(std::string label) {
  sources_.push_back({.label = std::move(label)});
  return sources_.size() - 1;
}

void LineMerger::add_text(int source, std::string_view text, Time now) {
  Source& from = sources_[source];
  if (from.held.empty() && !text.empty()) {
    from.held_since = now;
    holders_.push_back(source);
  }
  from.held += text;
}

std::optional<LineMerger::Time> LineMerger::release(Time now, std::string& output) {
  if (open_) {
    const int source = open_->source;
    const std::string& held = sources_[source].held;
    const std::size_t rest_of_line = through(held.find('\n'));
    emit(source, rest_of_line > 0 ? rest_of_line : held.size(), now, output);
  }
  std::optional<Time> next;
  for (std::size_t turns = holders_.size(); turns > 0; --turns) {
    const int source = holders_.front();
    Source& from = sources_[source];
    if (!from.held.empty()) {
      if (const Time turn = turn_of(source, now); now < turn) {
        std::erase_if(holders_, [&](int holder) { return sources_[holder].held.empty(); });
        return turn;
      }
      emit(source, through(from.held.rfind('\n')), now, output);
      if (from.closed || full(source) || now >= from.held_since + prompt_delay)
        emit(source, from.held.size(), now, output);
    }
    holders_.pop_front();
    if (from.held.empty()) continue;
    holders_.push_back(source);
    next = std::min(next.value_or(Time::max()), from.held_since + prompt_delay);
  }
  return next;
}

void LineMerger::excuse_delay(Time now) {
  if (!open_) return;
  open_->grew = now;
  if (open_->length < longest_excused_line) open_->awaited_since.reset();
}

LineMerger::Time LineMerger::turn_of(int source, Time now) {
  if (!open_ || open_->source == source || sources_[open_->source].closed) return now;
  if (!open_->awaited_since) open_->awaited_since = now;
  return std::min(open_->grew + idle_patience, *open_->awaited_since + total_patience);
}

void LineMerger::emit(int source, std::size_t length, Time now, std::string& output) {
  if (length == 0) return;
  if (open_ && open_->source != source) {
    output += '\n';
    open_.reset();
  }
  Source& from = sources_[source];
  for (std::string_view text(from.held.data(), length); !text.empty();) {
    if (!open_) {
      output += from.label;
      open_ = OpenLine{.source = source};
    }
    // Without a label to insert, all whole lines go as one.
    const std::size_t line = through(from.label.empty() ? text.rfind('\n') : text.find('\n'));
    const std::size_t piece = line > 0 ? line : text.size();
    output += text.substr(0, piece);
    text.remove_prefix(piece);
    open_->length += piece;
    open_->grew = now;
    if (line > 0) open_.reset();
  }
  // A new string gives the memory back, which adds up over thousands of ranks.
  from.held = from.held.substr(length);
  from.held.shrink_to_fit();
  from.held_since = now;
}

}  // namespace weft::launch
