#include "plugins/hook/timing/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <utility>

#include "ipc/figures.hpp"
#include "schemas/hook.h"

namespace weft::timing {
namespace {

constexpr std::size_t most_rows = 2 * WEFT_HOOK_CALL_LIMIT;
constexpr std::string_view columns = "{:<{}} {:>5} {:>8} {:>8} {:>8} {:>5} {:>8} {:>5} {:>6}";

std::string heading(std::string_view title, std::size_t width, bool of_calls) {
  return fmt::format(columns, title, width, of_calls ? "CALLS" : "", of_calls ? "BYTES" : "", "AVERAGE", "MINIMUM",
                     "RANK", "MAXIMUM", "RANK", "SHARE") +
         '\n';
}

}  // namespace

Summary::Summary(std::int32_t rank) : rows_{{.ranks = 1, .least{0, rank}, .most{0, rank}}} {}

void Summary::add(Section section, std::string_view name, std::int64_t count, std::int64_t bytes, std::int64_t time) {
  Row row = rows_.front();
  row.section = section;
  name.copy(row.name.data(), row.name.size() - 1);
  row.count = static_cast<double>(count);
  row.bytes = static_cast<double>(bytes);
  row.time = static_cast<double>(time);
  row.least.time = row.most.time = time;
  rows_.push_back(row);
}

void Summary::merge(Row& row, const Row& other) {
  row.ranks += other.ranks;
  row.count += other.count;
  row.bytes += other.bytes;
  row.time += other.time;
  if (other.least.time < row.least.time) row.least = other.least;
  if (other.most.time > row.most.time) row.most = other.most;
}

void Summary::merge(const std::vector<Row>& others) {
  for (const Row& other : others) {
    if (std::ranges::find(rows_, other.name, &Row::name) != rows_.end()) continue;
    Row lacking = rows_.front();
    lacking.section = other.section;
    lacking.name = other.name;
    rows_.push_back(lacking);
  }
  for (Row& row : rows_) {
    const auto same = std::ranges::find(others, row.name, &Row::name);
    merge(row, same != others.end() ? *same : others.front());
  }
}

// Up a tree that is wide, so that a rank that has failed seldom takes others' times with it.
void Summary::gather(const weft_team_services& services, weft_team& team) {
  constexpr int width = 64;
  for (std::int64_t step = 1; step < team.size; step *= width) {
    if (const auto offset = static_cast<std::int32_t>(team.rank % (step * width)); offset != 0) {
      const weft_buffer own{rows_.data(), static_cast<std::int64_t>(std::span(rows_).size_bytes())};
      services.send(&team, &own, team.rank - offset, 0);
      return;
    }
    const std::int64_t end = std::min<std::int64_t>(team.rank + step * width, team.size);
    for (std::int64_t child = team.rank + step; child < end; child += step) {
      std::vector<Row> others(most_rows);
      const weft_buffer room{others.data(), most_rows * sizeof(Row)};
      weft_arrival arrival{};
      if (services.receive(&team, &room, static_cast<std::int32_t>(child), 0, &arrival) != MPI_SUCCESS) continue;
      others.resize(arrival.size / sizeof(Row));
      merge(others);
    }
  }
}

std::string Summary::line(const Row& row, std::size_t width, double whole_time) {
  const bool of_calls = row.section == Section::call || row.section == Section::all_calls;
  const auto spell = [](Extreme extreme) { return ipc::spell_time(static_cast<double>(extreme.time)); };
  return fmt::format(columns, (row.section == Section::phase ? "  " : "") + std::string(row.name.data()), width,
                     of_calls ? ipc::spell_count(row.count) : "", row.bytes > 0 ? ipc::spell_bytes(row.bytes) : "",
                     ipc::spell_time(row.time / row.ranks), spell(row.least), row.least.rank, spell(row.most),
                     row.most.rank, fmt::format("{:.1f}%", 100 * row.time / whole_time)) +
         '\n';
}

std::string Summary::table(std::int32_t job_size) const {
  const Row& blank = rows_.front();
  std::vector<Row> rows(rows_.begin() + 1, rows_.end());
  const auto place = [](const Row& row) {
    return std::pair(std::max(row.section, Section::init_or_finalize), row.section == Section::call ? -row.time : 0);
  };
  std::ranges::stable_sort(rows, {}, place);
  const double whole_time = std::max(rows.back().time, 1.0);

  constexpr std::string_view first_title = "START AND END";
  std::size_t width = first_title.size();
  for (const Row& row : rows) width = std::max(width, std::string_view(row.name.data()).size());

  std::string who = fmt::format("{} rank{}", job_size, job_size == 1 ? "" : "s");
  if (blank.ranks < job_size) {
    who = (blank.ranks == 1 ? fmt::format("rank {}", blank.least.rank) : std::to_string(blank.ranks)) + " of " + who;
  }
  std::string text = fmt::format("weft: the times of {}, on {}\n", program_invocation_short_name, who);
  text += heading(first_title, width, false);
  bool calls_begun = false;
  for (const Row& row : rows) {
    if (row.section >= Section::call && !std::exchange(calls_begun, true)) text += heading("CALL", width, true);
    text += line(row, width, whole_time);
  }
  return text;
}

}  // namespace weft::timing
