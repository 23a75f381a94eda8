#include <cmath>
#include <sstream>

#include "tools/weft/json.hpp"
#include "tools/weft/top_view.hpp"

namespace weft::tools {
namespace {

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

toml::table describe(const Rates& rates) {
  toml::array calls;
  for (const CallRates& call : rates.by_call) {
    calls.push_back(toml::table{{"name", call.name},
                                {"share", rounded(call.share)},
                                {"calls_per_second", rounded(call.calls)},
                                {"bytes_per_second", rounded(call.bytes)}});
  }
  return toml::table{{"mpi_share", rounded(rates.mpi_share)},
                     {"calls_per_second", rounded(rates.calls)},
                     {"messages_sent_per_second", rounded(rates.messages_sent)},
                     {"bytes_sent_per_second", rounded(rates.bytes_sent)},
                     {"messages_received_per_second", rounded(rates.messages_received)},
                     {"bytes_received_per_second", rounded(rates.bytes_received)},
                     {"calls", calls}};
}

toml::table describe(const RankRates& rank) {
  const Weft__Agent__RankStatus& status = *rank.status;
  toml::table described = rank.rates ? describe(*rank.rates) : toml::table{};
  described.insert("rank", status.rank);
  described.insert("pid", status.pid);
  described.insert("node", status.node);
  described.insert("host", status.host);
  described.insert("state", status.state);
  described.insert("transports", rank.transports);
  if (rank.rates) {
    described.insert("posted", status.activity->posted);
    described.insert("unexpected", status.activity->unexpected);
    described.insert("unexpected_bytes", status.activity->unexpected_bytes);
  }
  return described;
}

}  // namespace

std::string as_json(pid_t job, const JobRates& rates) {
  toml::array ranks;
  for (const RankRates& rank : rates.ranks) ranks.push_back(describe(rank));
  toml::table frame = describe(rates.whole);
  frame.insert("pid", job);
  frame.insert("size", rates.job.size);
  frame.insert("nodes", rates.job.nodes);
  frame.insert("seconds", rates.job.seconds);
  frame.insert("command", rates.job.command);
  frame.insert("ranks", std::move(ranks));
  if (rates.slowest) frame.insert("slowest", *rates.slowest);

  using enum toml::format_flags;
  std::ostringstream stream;
  stream << toml::json_formatter(frame, allow_unicode_strings | relaxed_float_precision);
  std::string text = stream.str();
  // Those within strings have been escaped.
  std::erase(text, '\n');
  return text + '\n';
}

}  // namespace weft::tools
