#include "tools/weft/top_view.hpp"

#include <algorithm>
#include <cmath>

#include "ipc/figures.hpp"

namespace weft::tools {
namespace {

using Style = Line::Style;

constexpr int calls_shown = 3;
constexpr int bar_width = 10;
// Narrower terminals do without the bars.
constexpr int wide_enough = 112;

// A command line or a host's name must not steer the terminal.
std::string harmless(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return text;
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

// 1.23M for 1.23 MiB.
std::string brief_bytes(double bytes) {
  std::string text = ipc::spell_bytes(bytes);
  const std::size_t space = text.find(' ');
  return text.substr(0, space) + (text.ends_with("iB") ? text.substr(space + 1, 1) : "");
}

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Line verdict(const JobRates& rates) {
  if (rates.slowest) {
    const RankRates& rank = rates.ranks[*rates.slowest];
    const std::string who =
        fmt::format("rank {} ({}, pid {})", *rates.slowest, harmless(rank.status->host), rank.status->pid);
    if (!rank.rates) return {fmt::format("Slowest: {} does not answer, and may be stopped", who), Style::strong};
    return {fmt::format("Slowest: {}, {} in MPI against a median of {}", who, percent(rank.rates->mpi_share),
                        percent(rates.median_share)),
            Style::strong};
  }
  if (std::ranges::none_of(rates.ranks, [](const RankRates& rank) { return rank.rates.has_value(); })) {
    return {"No rank has been running MPI for the whole interval"};
  }
  const bool stands_still = rates.whole.calls == 0 && rates.whole.mpi_share > 0.9;
  return {stands_still ? "The ranks wait, and none makes a call: `weft why` tells for what"
                       : "No rank holds the others up"};
}

std::vector<Line> summary(pid_t pid, const JobRates& rates, bool steady_height) {
  const Weft__Agent__JobStatus& job = rates.job;
  const Rates& whole = rates.whole;
  std::vector<Line> lines{
      {fmt::format("Job {}: {} on {}, {}, {}", pid, counted(job.size, "rank"), counted(std::max(job.nodes, 1), "node"),
                   running_time(job), harmless(job.command)),
       Style::strong},
      {fmt::format("{} in MPI, {} calls/s, {} messages/s, {}/s", percent(whole.mpi_share),
                   ipc::spell_count(whole.calls), ipc::spell_count(whole.messages_sent),
                   ipc::spell_bytes(whole.bytes_sent))}};
  for (int place = 0; place < calls_shown; ++place) {
    if (place < std::ssize(whole.by_call)) {
      const CallRates& call = whole.by_call[place];
      lines.push_back(
          {fmt::format("{:>6} {:<26} {:>6} calls/s{}", percent(call.share), call.name, ipc::spell_count(call.calls),
                       call.bytes > 0 ? fmt::format(" {:>9}/s", ipc::spell_bytes(call.bytes)) : "")});
    } else if (steady_height) {
      lines.emplace_back();
    }
  }
  lines.push_back(verdict(rates));
  lines.emplace_back();
  return lines;
}

class Table {
 public:
  Table(const JobRates& rates, bool bars) : rates_(rates), bars_(bars) {
    for (const RankRates& rank : rates.ranks) {
      transport_width_ = std::max(transport_width_, rank.transports.size());
      call_width_ = std::max(call_width_, main_call(rank).size());
    }
  }

  Line heading() const {
    return {fmt::format(columns, ' ', "RANK", "MPI", bar(""), "OUT/s", "B/s", "IN/s", "B/s", "POSTED", "UNEXP",
                        "TRANSPORT", transport_width_, "MOSTLY IN", call_width_, "HOST"),
            Style::heading};
  }

  Line row(const RankRates& rank) const {
    const Weft__Agent__RankStatus& status = *rank.status;
    const bool slowest = rates_.slowest == status.rank;
    const Rates rates = rank.rates.value_or(Rates{});
    const auto known = [&](const std::string& figure) { return rank.rates ? figure : "-"; };
    const auto depth = [&](std::int64_t Weft__Agent__Activity::* queue) {
      return rank.rates ? ipc::spell_count(status.activity->*queue) : "-";
    };
    return {fmt::format(columns, slowest ? '>' : ' ', status.rank, known(percent(rates.mpi_share)),
                        bar(std::string(std::lround(rates.mpi_share * bar_width), '|')),
                        known(ipc::spell_count(rates.messages_sent)), known(brief_bytes(rates.bytes_sent)),
                        known(ipc::spell_count(rates.messages_received)), known(brief_bytes(rates.bytes_received)),
                        depth(&Weft__Agent__Activity::posted), depth(&Weft__Agent__Activity::unexpected),
                        rank.transports, transport_width_, main_call(rank), call_width_, harmless(status.host)),
            slowest ? Style::alarm : Style::plain};
  }

 private:
  static constexpr std::string_view columns = "{}{:>5} {:>4}{} {:>6} {:>6} {:>6} {:>6} {:>6} {:>5} {:<{}} {:<{}} {}";

  // Or else why there is none.
  static std::string main_call(const RankRates& rank) {
    if (!rank.rates) return fmt::format("({})", rank.status->state);
    double named_share = 0;
    for (const CallRates& call : rank.rates->by_call) named_share += call.share;
    if (named_share < rank.rates->mpi_share / 4) return "(earlier call)";
    return rank.rates->by_call.empty() ? "-" : rank.rates->by_call.front().name;
  }

  std::string bar(std::string_view filling) const { return bars_ ? fmt::format(" {:<{}}", filling, bar_width) : ""; }

  const JobRates& rates_;
  bool bars_;
  std::size_t transport_width_ = std::string_view("TRANSPORT").size();
  std::size_t call_width_ = std::string_view("MPI_Allreduce").size();
};

}  // namespace

std::string as_text(pid_t job, const JobRates& rates) {
  std::string text;
  for (const Line& line : summary(job, rates, false)) text += line.text + '\n';
  const Table table(rates, false);
  text += table.heading().text + '\n';
  for (const RankRates& rank : rates.ranks) text += table.row(rank).text + '\n';
  return text;
}

bool TopView::take_keys(std::string_view keys) {
  while (!keys.empty()) {
    const auto typed = [&](std::initializer_list<std::string_view> spellings) {
      const auto* const key =
          std::ranges::find_if(spellings, [&](std::string_view one) { return keys.starts_with(one); });
      if (key != spellings.end()) keys.remove_prefix(key->size());
      return key != spellings.end();
    };
    if (typed({"q"})) return false;
    if (typed({"s"})) {
      by_share_ = !by_share_.value_or(false);
      first_ = 0;
    } else if (typed({"j", "\x1b[B", "\x1bOB"})) {
      ++first_;
    } else if (typed({"k", "\x1b[A", "\x1bOA"})) {
      --first_;
    } else if (typed({" ", "\x1b[6~"})) {
      first_ += page_;
    } else if (typed({"b", "\x1b[5~"})) {
      first_ -= page_;
    } else {
      keys.remove_prefix(1);
    }
  }
  return true;
}

std::vector<Line> TopView::lines(pid_t job, const JobRates& rates, Screen::Size size) {
  std::vector<Line> lines = summary(job, rates, true);
  const Table table(rates, size.columns >= wide_enough);
  lines.push_back(table.heading());
  const int count = static_cast<int>(rates.ranks.size());
  page_ = std::max(size.rows - static_cast<int>(lines.size()) - 1, 1);
  first_ = std::clamp(first_, 0, std::max(count - page_, 0));
  if (!by_share_) by_share_ = count > page_;

  std::vector<const RankRates*> order;
  order.reserve(count);
  for (const RankRates& rank : rates.ranks) order.push_back(&rank);
  if (*by_share_) {
    std::ranges::stable_sort(order, {}, [&](const RankRates* rank) {
      return std::pair(rates.slowest != rank->status->rank, rank->rates ? rank->rates->mpi_share : 2);
    });
  }
  for (int place = first_; place < first_ + page_; ++place)
    lines.push_back(place < count ? table.row(*order[place]) : Line{});
  const std::string scrolling =
      count > page_ ? fmt::format("  arrows scroll: {}-{} of {}", first_ + 1, first_ + page_, count) : "";
  lines.push_back({fmt::format("q quits  s sorts by {}{}", *by_share_ ? "rank" : "time in MPI", scrolling)});
  return lines;
}

}  // namespace weft::tools
