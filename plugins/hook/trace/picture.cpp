#include "plugins/hook/trace/picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "ipc/figures.hpp"

namespace weft::trace {
namespace {

constexpr int longest_side = 128;
constexpr int longest_side_with_figures = 8;
constexpr int most_labels = 16;
constexpr std::array titles{"Point-to-point", "Messages of collectives", "One-sided"};

// In pixels.
constexpr int map_size = 512;
constexpr int left_margin = 72;
constexpr int top_margin = 136;
constexpr int panel_width = left_margin + map_size + 24;
constexpr int height = top_margin + map_size + 72;

// From pale to dark, so that it also reads in grey.
std::string colour(double heat) {
  using Rgb = std::array<double, 3>;
  constexpr std::array stops{Rgb{253, 231, 160}, Rgb{247, 160, 70}, Rgb{208, 62, 62}, Rgb{84, 20, 96}};
  const double place = heat * (stops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  const auto mixed = [&](int part) {
    return std::lround(std::lerp(stops[stop][part], stops[stop + 1][part], place - static_cast<double>(stop)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", mixed(0), mixed(1), mixed(2));
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool printable = letter >= ' ' && letter <= '~';
    safe += letter == '<' || letter == '>' || letter == '&' ? fmt::format("&#{};", int{letter})
                                                            : std::string(1, printable ? letter : '?');
  }
  return safe;
}

std::string label(double x, double y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:g}\" y=\"{:g}\" {}>{}</text>\n", x, y, attributes, text);
}

std::string spell(std::int64_t bytes) { return ipc::spell_bytes(static_cast<double>(bytes)); }

constexpr std::string_view centred = "text-anchor=\"middle\"";
constexpr std::string_view to_the_right = "text-anchor=\"end\"";

std::string draw_legend(std::int64_t least, std::int64_t most) {
  constexpr int steps = 64;
  constexpr int top = map_size + 16;
  std::string svg;
  for (int step = 0; step < steps; ++step) {
    svg += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"12\" fill=\"{}\"/>\n", step * map_size / steps,
                       top, map_size / steps, colour(step / (steps - 1.0)));
  }
  return svg + label(0, top + 28, spell(least)) +
         label(map_size / 2.0, top + 28, "logarithmic; grey is none", centred) +
         label(map_size, top + 28, spell(most), to_the_right);
}

}  // namespace

Picture::Picture(int ranks)
    : ranks_(ranks), ranks_per_cell_((ranks - 1) / longest_side + 1), side_((ranks - 1) / ranks_per_cell_ + 1) {}

void Picture::add(const Traffic& traffic) {
  Matrix& matrix = matrices_[static_cast<int>(std::min(traffic.way, Way::put))];
  matrix.resize(static_cast<std::size_t>(side_) * side_);
  Cell& cell = matrix[traffic.from / ranks_per_cell_ * side_ + traffic.to / ranks_per_cell_];
  cell.messages += traffic.messages;
  cell.bytes += traffic.bytes;
}

std::string Picture::ranks_at(int place) const {
  const int first = place * ranks_per_cell_;
  const int last = first + std::min(ranks_per_cell_, ranks_ - first) - 1;
  return first == last ? fmt::format("rank {}", first) : fmt::format("ranks {}-{}", first, last);
}

std::string Picture::draw_axes() const {
  const double cell = static_cast<double>(map_size) / side_;
  std::string svg = label(map_size / 2.0, -26, "to rank", centred) +
                    label(-map_size / 2.0, -52, "from rank", R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  int step = 1;
  while (side_ > step * (ranks_ <= 1000 ? most_labels : most_labels / 2)) step *= 2;
  for (int place = 0; place < side_; place += step) {
    const std::string rank = std::to_string(place * ranks_per_cell_);
    svg += label((place + 0.5) * cell, -7, rank, centred) + label(-7, (place + 0.5) * cell + 4, rank, to_the_right);
  }
  return svg;
}

std::string Picture::draw_panel(const Matrix& matrix, std::string_view title) const {
  Cell total;
  std::int64_t most = 0;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const Cell& cell : matrix) {
    if (cell.messages == 0) continue;
    total = {total.messages + cell.messages, total.bytes + cell.bytes};
    most = std::max(most, cell.bytes);
    least = std::min(least, cell.bytes);
  }
  // The scale spans at least a factor of ten, so that nearly even traffic looks even.
  least = std::min(least, most / 10);
  const auto level = [&](std::int64_t bytes) { return std::log1p(bytes) - std::log1p(least); };

  std::string svg = label(0, -70, title, R"(font-size="16" font-weight="bold")");
  const std::string sum = fmt::format("{} in {}", spell(total.bytes), ipc::spell_count(total.messages));
  svg += label(0, -51, matrix.empty() ? "none" : sum + (total.messages == 1 ? " transfer" : " transfers"));
  svg += fmt::format("<rect width=\"{0}\" height=\"{0}\" fill=\"#f0f0f0\"/>\n", map_size) + draw_axes();
  const double size = static_cast<double>(map_size) / side_;
  const double gap = side_ <= most_labels ? 1 : 0;
  for (int place = 0; place < std::ssize(matrix); ++place) {
    const Cell& cell = matrix[place];
    if (cell.messages == 0) continue;
    const int row = place / side_;
    const int column = place % side_;
    const double heat = most > least ? level(cell.bytes) / level(most) : 0;
    svg += fmt::format(
        "<rect x=\"{:g}\" y=\"{:g}\" width=\"{:g}\" height=\"{:g}\" fill=\"{}\"><title>{} to {}: {} in "
        "{}</title></rect>\n",
        column * size, row * size, size - gap, size - gap, colour(heat), ranks_at(row), ranks_at(column),
        spell(cell.bytes), cell.messages);
    if (side_ > longest_side_with_figures) continue;
    svg += label((column + 0.5) * size, (row + 0.5) * size + 4, spell(cell.bytes),
                 fmt::format("{} fill=\"{}\"", centred, heat > 0.55 ? "white" : "black"));
  }
  return matrix.empty() ? svg : svg + draw_legend(least, most);
}

std::string Picture::draw(std::string_view program) const {
  const bool silent = std::ranges::all_of(matrices_, &Matrix::empty);
  std::string panels;
  int width = 0;
  for (std::size_t index = 0; index < matrices_.size(); ++index) {
    if (matrices_[index].empty() && !(silent && index == 0)) continue;
    panels += fmt::format("<g transform=\"translate({},{})\">\n{}</g>\n", width + left_margin, top_margin,
                          draw_panel(matrices_[index], titles[index]));
    width += panel_width;
  }
  std::string heading = fmt::format("Traffic of {}, {} rank{}", escaped(program), ranks_, ranks_ == 1 ? "" : "s");
  if (ranks_per_cell_ > 1) heading += fmt::format(" in blocks of {}", ranks_per_cell_);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
      "font-family=\"sans-serif\" font-size=\"12\" shape-rendering=\"crispEdges\">\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n{2}{3}</svg>\n",
      width, height, label(left_margin, 32, heading, "font-size=\"20\""), panels);
}

}  // namespace weft::trace
