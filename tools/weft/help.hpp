// Help lays out --help so that it fits a terminal of 80 columns, which CLI11's own formatter does not try.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>
#include <string>
#include <utility>

namespace weft::tools {

class Help final : public CLI::Formatter {
 public:
  std::string make_option(const CLI::Option* option, bool is_positional) const override {
    const bool takes_value = !is_positional && option->get_items_expected_max() > 0;
    const char* const value = option->get_items_expected_max() > 1 ? " LIST" : " VALUE";
    return entry(make_option_name(option, is_positional) + (takes_value ? value : ""), option->get_description(), 23);
  }

  std::string make_subcommand(const CLI::App* command) const override {
    return entry(command->get_name(), command->get_description(), 10);
  }

 private:
  static constexpr std::size_t columns = 80;

  static std::string entry(const std::string& name, const std::string& description, std::size_t indent) {
    std::string text;
    std::string line = "  " + name + " ";
    line.resize(std::max(line.size(), indent - 1), ' ');
    std::istringstream words(description);
    for (std::string word; words >> word; line += " " + word) {
      if (line.size() + 1 + word.size() > columns) text += std::exchange(line, std::string(indent - 1, ' ')) + "\n";
    }
    return text + line + "\n";
  }
};

}  // namespace weft::tools
