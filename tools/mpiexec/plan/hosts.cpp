#include "tools/mpiexec/plan/hosts.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {
namespace {

constexpr std::size_t longest_host_file = 16 << 20;
constexpr std::size_t most_entries = 1 << 22;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view no_break_space = "\xc2\xa0";

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = text.find(from, start)) != std::string::npos; start = at + from.size()) {
    replaced.append(text, start, at - start).append(to);
  }
  text = std::move(replaced.append(text, start));
}

// ssh would take a leading dash for an option.
void check_name(const std::string& name) {
  const auto fits = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("._-@").find(letter) != std::string::npos;
  };
  if (name.empty() || name.starts_with('-') || !(std::ranges::all_of(name, fits) || is_numeric_address(name))) {
    reject_usage("\"{}\" is not the name of a host", name);
  }
}

// Adds the entries that "n[1-2,08]x" stands for.
void expand(const HostEntry& pattern, HostList& list) {
  const std::string& name = pattern.name;
  const std::size_t open = name.find('[');
  const std::size_t close = name.find(']', open);
  if (close == std::string::npos) {
    check_name(name);
    if (list.size() == most_entries) reject_usage("a list of hosts may have at most {} entries", most_entries);
    return list.push_back(pattern);
  }
  for (const std::string& range : split(name.substr(open + 1, close - open - 1), ',')) {
    const std::string low = range.substr(0, range.find('-'));
    const std::string what = fmt::format("the range in \"{}\"", name);
    const int first = parse_count(low, what, 0);
    const int last = low == range ? first : parse_count(range.substr(low.size() + 1), what, first);
    for (long number = first; number <= last; ++number) {
      std::string digits = std::to_string(number);
      digits.insert(0, low.size() - std::min(low.size(), digits.size()), '0');
      expand({name.substr(0, open) + digits + name.substr(close + 1), pattern.slots, pattern.most_slots}, list);
    }
  }
}

int parse_slots(std::string_view text) { return parse_count(text, "a host's count of slots", 0); }

// "HOST" or "HOST:N". An IPv6 address needs brackets before a count.
HostEntry parse_entry(const std::string& word) {
  if (is_numeric_address(word)) return {word};
  const bool bracketed = word.starts_with('[') && is_numeric_address(word.substr(1, word.find(']') - 1));
  const std::size_t colon = word.find(':', bracketed ? word.find(']') : 0);
  HostEntry entry{word.substr(0, colon)};
  if (bracketed && entry.name.ends_with(']')) entry.name = entry.name.substr(1, entry.name.size() - 2);
  if (colon != std::string::npos) entry.slots = parse_slots(word.substr(colon + 1));
  return entry;
}

void set_attribute(HostEntry& entry, const std::string& word) {
  std::string key = lower_case(word.substr(0, word.find('=')));
  const std::string value = word.substr(std::min(key.size() + 1, word.size()));
  std::ranges::replace(key, '-', '_');
  const auto is = [&](std::initializer_list<std::string_view> names) { return std::ranges::count(names, key) > 0; };
  if (is({"slots", "cpu", "count"})) {
    if (entry.slots) reject_usage("it gives the count of slots twice");
    entry.slots = parse_slots(value);
  } else if (is({"max_slots", "slots_max"})) {
    entry.most_slots = parse_slots(value);
  } else if (is({"user", "username", "user_name"})) {
    entry.name = value + "@" + entry.name;
  } else if (!is({"ifhn", "binding"})) {
    reject_usage("\"{}\" is not understood. A line reads HOST, HOST:N or HOST slots=N", word);
  }
}

void parse_line(std::string_view line, HostList& list) {
  std::string text = join(words_of(line.substr(0, line.find('#'))), " ");
  for (const auto& [spaced, tight] : {std::pair{" =", "="}, {"= ", "="}, {" :", ":"}, {": ", ":"}}) {
    replace_all(text, spaced, tight);
  }
  std::vector<std::string> words = words_of(text);
  if (words.empty()) return;
  if (words.size() > 2 && lower_case(words[1]) == "slots") words.erase(words.begin() + 1);
  if (words.size() > 1 && std::isdigit(static_cast<unsigned char>(words[1][0]))) {
    words[1].insert(0, "slots=");
    // Grid Engine adds the queue and the processors.
    if (words.size() > 2 && words[2].find('@') != std::string::npos) words.resize(2);
  }
  HostEntry entry = parse_entry(words[0]);
  for (std::size_t index = 1; index < words.size(); ++index) set_attribute(entry, words[index]);
  if (!entry.slots) entry.slots = entry.most_slots;
  expand(entry, list);
}

std::string read_host_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  for (int letter = 0; file && (letter = std::getc(file.get())) != EOF; text += static_cast<char>(letter)) {
    if (letter == 0) reject_usage("the host file \"{}\" is not plain text. Save it as UTF-8", path);
    if (text.size() == longest_host_file) reject_usage("the host file \"{}\" is over 16 MiB long", path);
  }
  if (!file || std::ferror(file.get()))
    reject_usage("cannot read the host file \"{}\": {}", path, std::strerror(errno));
  for (const std::string_view blank : {byte_order_mark, no_break_space}) replace_all(text, blank, " ");
  for (const std::string_view ending : {"\r\n", "\r"}) replace_all(text, ending, "\n");
  return text;
}

}  // namespace

HostList parse_host_list(std::string_view list) {
  HostList entries;
  std::string item;
  for (const std::string& part : split(list, ',')) {
    item += part;
    if (std::ranges::count(item, '[') > std::ranges::count(item, ']')) {
      item += ',';
    } else {
      expand(parse_entry(join(words_of(std::exchange(item, "")), " ")), entries);
    }
  }
  if (!item.empty()) reject_usage("a bracket in the list of hosts \"{}\" is not closed", list);
  return entries;
}

std::string abbreviate_hosts(const std::vector<std::string>& names) {
  constexpr std::size_t most_digits = 9;
  const auto stem_of = [](const std::string& name) { return name.substr(0, name.find_last_not_of("0123456789") + 1); };
  const auto follows = [&](const std::string& name, const std::string& former) {
    const std::size_t stem = stem_of(name).size();
    return name.size() == former.size() && name.size() > stem && name.size() <= stem + most_digits &&
           stem_of(name) == stem_of(former) && std::stoi(name.substr(stem)) == std::stoi(former.substr(stem)) + 1;
  };
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < names.size(); first = ++last) {
    while (last + 1 < names.size() && follows(names[last + 1], names[last])) ++last;
    const std::string stem = stem_of(names[first]);
    runs.push_back(first == last ? names[first]
                                 : fmt::format("{}[{}-{}]", stem, names[first].substr(stem.size()),
                                               names[last].substr(stem.size())));
  }
  return join(runs, ",");
}

HostList parse_host_file(const std::string& path) {
  HostList list;
  int number = 0;
  for (const std::string& line : split(read_host_file(path), '\n')) {
    try {
      ++number;
      parse_line(line, list);
    } catch (const Failure& mistake) {
      reject_usage("line {} of the host file \"{}\": {}", number, path, mistake.message);
    }
  }
  if (list.empty()) reject_usage("the host file \"{}\" names no host", path);
  return list;
}

}  // namespace weft::launch
