#include "plugins/io/posix/hints.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace weft::posix {
namespace {

constexpr std::array<std::string_view, 3> choice_names{"automatic", "enable", "disable"};

// On a local file system, buffers that stay in a core's cache do best. Elsewhere long requests matter more.
constexpr Bytes local_collective_buffer = 512 * kibibyte;
constexpr Bytes local_sieve_buffer = mebibyte;
constexpr Bytes remote_collective_buffer = 16 * mebibyte;
constexpr Bytes remote_sieve_buffer = 4 * mebibyte;
constexpr Bytes largest_buffer = 1024 * mebibyte;
// Writes to a local file take turns, so more ranks than this cannot be kept busy preparing them.
constexpr int local_aggregators_per_node = 8;

std::optional<std::int64_t> number_in(std::string_view text, int base = 10) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() && number >= 0 ? std::optional(number) : std::nullopt;
}

void set_amount(std::int64_t& amount, std::string_view text) {
  if (const auto number = number_in(text); number > 0) amount = std::min(*number, largest_buffer);
}

void set_choice(Choice& choice, std::string_view text) {
  const auto* name = std::ranges::find(choice_names, text);
  if (name != choice_names.end()) choice = static_cast<Choice>(name - choice_names.begin());
}

std::string name_of(Choice choice) { return std::string(choice_names[static_cast<std::size_t>(choice)]); }

std::string in_octal(int number) {
  std::array<char, 8> digits{'0'};
  return {digits.data(), std::to_chars(digits.begin() + 1, digits.end(), number, 8).ptr};
}

}  // namespace

void Hints::set(std::string_view key, std::string_view value) {
  if (key == "romio_cb_read") set_choice(collective_reads, value);
  if (key == "romio_cb_write") set_choice(collective_writes, value);
  if (key == "romio_ds_read") set_choice(sieved_reads, value);
  if (key == "romio_ds_write") sieved_writes = value == "enable";
  if (key == "cb_buffer_size") set_amount(collective_buffer, value);
  if (key == "ind_rd_buffer_size") set_amount(sieve_buffer, value);
  if (key == "cb_nodes") set_amount(aggregators, value);
  if (key == "cb_block_size" || key == "striping_unit") set_amount(stripe, value);
  if (key == "collective_buffering" && value == "false") collective_reads = collective_writes = Choice::disable;
  if (key == "collective_buffering" && value == "true" && collective_reads == Choice::disable &&
      collective_writes == Choice::disable) {
    collective_reads = collective_writes = Choice::automatic;
  }
  if (const auto bits = number_in(value, 8); key == "file_perm" && bits && *bits <= ALLPERMS) {
    permissions = static_cast<int>(*bits);
  }
  if (key == "access_style" && value.size() < access_style.size()) {
    access_style = {};
    value.copy(access_style.data(), value.size());
  }
}

void Hints::set(std::span<const weft_io_hint> hints) {
  for (const weft_io_hint& hint : hints) set(hint.key, hint.value);
}

void Hints::set_listed(std::string_view list) {
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(' '));
    if (const std::size_t sign = entry.find('='); sign != std::string_view::npos) {
      set(entry.substr(0, sign), entry.substr(sign + 1));
    }
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
}

void Hints::suit(bool local_file_system, Bytes file_block_size) {
  local = local_file_system;
  if (collective_buffer == 0) collective_buffer = local ? local_collective_buffer : remote_collective_buffer;
  if (sieve_buffer == 0) sieve_buffer = local ? local_sieve_buffer : remote_sieve_buffer;
  if (stripe == 0) stripe = file_block_size;
}

int Hints::aggregator_count(const weft_team& team) const {
  const int nodes = team.nodes != nullptr ? *std::max_element(team.nodes, team.nodes + team.size) + 1 : 1;
  const Count wanted = aggregators > 0 ? aggregators : Count{nodes} * (local ? local_aggregators_per_node : 1);
  return static_cast<int>(std::min<Count>(wanted, team.size));
}

int Hints::advice() const {
  const std::string_view style = access_style.data();
  const auto has = [&](std::string_view word) { return style.find(word) != std::string_view::npos; };
  if (has("random") || has("reverse_sequential")) return POSIX_FADV_RANDOM;
  return has("sequential") ? POSIX_FADV_SEQUENTIAL : POSIX_FADV_NORMAL;
}

void Hints::describe(const weft_team& team, const std::function<void(const char*, const std::string&)>& take) const {
  const bool buffering = collective_reads != Choice::disable || collective_writes != Choice::disable;
  take("collective_buffering", buffering ? "true" : "false");
  take("romio_cb_read", name_of(collective_reads));
  take("romio_cb_write", name_of(collective_writes));
  take("cb_buffer_size", std::to_string(collective_buffer));
  take("cb_block_size", std::to_string(stripe));
  take("cb_nodes", std::to_string(aggregator_count(team)));
  take("romio_ds_read", name_of(sieved_reads));
  take("romio_ds_write", name_of(sieved_writes ? Choice::enable : Choice::disable));
  take("ind_rd_buffer_size", std::to_string(sieve_buffer));
  if (permissions >= 0) take("file_perm", in_octal(permissions));
  if (access_style[0] != '\0') take("access_style", access_style.data());
}

}  // namespace weft::posix
