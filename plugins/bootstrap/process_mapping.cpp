#include "plugins/bootstrap/process_mapping.hpp"

#include <charconv>

namespace weft::bootstrap {
namespace {

// Equal rounds in a row become one block, so that a cyclic placement takes one.
struct Rounds {
  int first_node = 0;
  int nodes = 1;
  int ranks_each = 1;
  std::int64_t ranks = 0;
};

class Reader {
 public:
  explicit Reader(int size) : unplaced_(size) {}

  std::optional<NodeBlocks> read(std::string_view text) {
    while (unplaced_ > 0) {
      text_ = text;
      if (!take("(") || !take("vector") || !take(",") || !read_items(true) || !take(")")) return std::nullopt;
    }
    end_rounds();
    return builder_.finish();
  }

 private:
  bool take(std::string_view word) {
    while (text_.starts_with(' ')) text_.remove_prefix(1);
    if (!text_.starts_with(word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  bool take_number(int& number, int least) {
    take("");
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
    text_.remove_prefix(end - text_.data());
    return error == std::errc{} && number >= least;
  }

  bool read_items(bool outermost) {
    bool good = true;
    for (bool more = true; good && more; more = take(",")) good = outermost && take("[") ? read_repeat() : read_round();
    return good;
  }

  bool read_repeat() {
    const std::string_view items = text_;
    for (int done = 0, count = 1; done < count && (done == 0 || unplaced_ > 0); ++done) {
      text_ = items;
      if (!read_items(false) || !take("]x") || !take_number(count, 1)) return false;
    }
    return true;
  }

  bool read_round() {
    Rounds round;
    const bool is_triple = take("(");
    if (!take_number(round.first_node, 0)) return false;
    if (is_triple &&
        !(take(",") && take_number(round.nodes, 1) && take(",") && take_number(round.ranks_each, 1) && take(")"))) {
      return false;
    }
    round.ranks = std::min(unplaced_, std::int64_t{round.nodes} * round.ranks_each);
    unplaced_ -= round.ranks;
    if (round.first_node == rounds_.first_node && round.nodes == rounds_.nodes &&
        round.ranks_each == rounds_.ranks_each) {
      rounds_.ranks += round.ranks;
    } else {
      end_rounds();
      rounds_ = round;
    }
    return true;
  }

  void end_rounds() {
    if (rounds_.ranks == 0) return;
    builder_.deal(rounds_.first_node, rounds_.nodes, rounds_.ranks_each, static_cast<int>(rounds_.ranks));
  }

  std::string_view text_;
  std::int64_t unplaced_;
  Rounds rounds_;  // the latest, which the builder does not have yet
  DistributionBuilder builder_;
};

}  // namespace

std::optional<NodeBlocks> read_process_mapping(std::string_view text, int size) { return Reader(size).read(text); }

}  // namespace weft::bootstrap
