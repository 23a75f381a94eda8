#include "plugins/hook/trace/report.hpp"

#include "plugins/hook/trace/timeline.hpp"

namespace weft::trace {
namespace {

constexpr std::size_t piece_size = 8192 * sizeof(Traffic);
constexpr std::array way_names{"point_to_point", "collective", "put", "get"};

using Deliver = std::function<void(Topic, std::string_view)>;

// The last word says what is missing, if anything is.
void recount(const weft_hook_process& process, Recording recording, ClockCorrection clock, const Deliver& deliver) {
  Timeline timeline(process, clock);
  recording.read([&](std::span<const Event> events) {
    for (const Event& event : events) {
      timeline.add(event);
      // Pieces end with a packet, so the file stays readable if this rank fails.
      if (timeline.bytes.size() > piece_size / 2) deliver(Topic::timeline, std::exchange(timeline.bytes, {}));
    }
  });
  deliver(Topic::timeline, timeline.bytes);
  std::vector<Traffic> rows;
  rows.reserve(recording.traffic.size());
  for (const auto& [key, traffic] : recording.traffic) rows.push_back(traffic);
  const std::string_view table(reinterpret_cast<const char*>(rows.data()), std::span(rows).size_bytes());
  for (std::size_t at = 0; at < table.size(); at += piece_size) deliver(Topic::traffic, table.substr(at, piece_size));
  deliver(Topic::last_word, recording.dropped == 0
                                ? ""
                                : fmt::format("rank {} lacks its last {} events, because {}", process.rank,
                                              recording.dropped, recording.why_dropped));
}

}  // namespace

Report::Report(const std::string& stem, int ranks, bool whole)
    : timeline_(stem + ".pftrace"), table_(stem + ".csv"), picture_(ranks) {
  if (whole) drawing_.emplace(stem + ".svg");
  table_.write("kind,from,to,messages,bytes\n");
}

std::string Report::failure() const {
  if (!timeline_.failure().empty()) return timeline_.failure();
  return drawing_ && !drawing_->failure().empty() ? drawing_->failure() : table_.failure();
}

void Report::take(Topic topic, std::string_view piece) {
  if (topic == Topic::timeline) {
    timeline_.write(piece);
  } else if (topic == Topic::traffic) {
    std::string lines;
    for (Traffic traffic{}; !piece.empty(); piece.remove_prefix(sizeof traffic)) {
      std::memcpy(&traffic, piece.data(), sizeof traffic);
      picture_.add(traffic);
      lines += fmt::format("{},{},{},{},{}\n", way_names[static_cast<int>(traffic.way)], traffic.from, traffic.to,
                           traffic.messages, traffic.bytes);
    }
    table_.write(lines);
  } else if (!piece.empty() && ranks_with_gaps_++ == 0) {
    first_gap_ = piece;
  }
}

// Says whether the rank came to its last word.
bool Report::hear(const Talk& talk, std::int32_t rank, const ClockCorrection& clock) {
  std::string room(piece_size, '\0');
  if (!talk.send(rank, Topic::clock, std::span(&clock, 1))) return false;
  while (talk.send(rank, Topic::go_on, std::span<char>())) {
    const std::optional<weft_arrival> arrival = talk.receive(rank, std::span(room));
    if (!arrival) break;
    take(Topic{arrival->tag}, std::string_view(room).substr(0, arrival->size));
    if (Topic{arrival->tag} == Topic::last_word) return true;
  }
  return false;
}

void Report::collect(const Talk& talk, const weft_hook_process& process, Recording own,
                     const std::vector<ClockCorrection>& clocks_of_nodes) {
  ranks_with_gaps_ = 0;
  recount(process, std::move(own), {}, [this](Topic topic, std::string_view piece) { take(topic, piece); });
  for (std::int32_t rank = 1; rank < talk.team.size; ++rank) {
    if (hear(talk, rank, clocks_of_nodes[talk.node_of(rank)])) continue;
    take(Topic::last_word, fmt::format("rank {} is missing: {}", talk.services.member(&talk.team, rank).rank,
                                       talk.services.failure_text()));
  }
  if (drawing_) drawing_->replace(picture_.draw(program_invocation_short_name));
}

std::string Report::files() const {
  return fmt::format("{} (for ui.perfetto.dev){} and {}", timeline_.path(), drawing_ ? ", " + drawing_->path() : "",
                     table_.path());
}

std::string Report::gaps() const {
  if (ranks_with_gaps_ == 0) return "";
  return "in the timeline, " + first_gap_ +
         (ranks_with_gaps_ > 1 ? fmt::format(". {} ranks are incomplete", ranks_with_gaps_) : "");
}

void contribute(const Talk& talk, const weft_hook_process& process, Recording recording) {
  ClockCorrection clock;
  if (!talk.receive(0, std::span(&clock, 1))) return;
  bool heard = true;
  recount(process, std::move(recording), clock, [&](Topic topic, std::string_view piece) {
    heard = heard && talk.receive(0, std::span<char>()) && talk.send(0, topic, std::span(piece));
  });
}

}  // namespace weft::trace
