#include "ipc/figures.hpp"

#include <array>
#include <charconv>
#include <initializer_list>

namespace weft::ipc {
namespace {

std::string spell(double value, double step, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : 1 + static_cast<int>(value < 9.995);
  std::array<char, 32> text{};
  // Unlike printf, this does not heed the program's locale.
  char* const end = std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr;
  return std::string(text.data(), end) + *unit;
}

}  // namespace

std::string spell_count(double count) { return spell(count, 1000, {"", "k", "M", "G", "T"}); }
std::string spell_bytes(double bytes) { return spell(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB"}); }
std::string spell_time(double nanoseconds) { return spell(nanoseconds, 1000, {" ns", " us", " ms", " s"}); }

}  // namespace weft::ipc
