#include "kernel/api/fortran/texts.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

namespace weft::fortran {
namespace {

std::size_t leading_blanks(const char* text, std::size_t length) {
  return std::min(std::string_view(text, length).find_first_not_of(' '), length);
}

}  // namespace

Texts::~Texts() {
  while (newest_ != nullptr) operator delete(std::exchange(newest_, *static_cast<void**>(newest_)));
}

// With one more for a terminator, and all zero.
template <class T>
T* Texts::allocate(std::ptrdiff_t count) {
  const std::size_t size = (std::max<std::ptrdiff_t>(count, 0) + 1) * sizeof(T);
  auto* const block = static_cast<void**>(operator new(sizeof(void*) + size));
  *block = std::exchange(newest_, block);
  return static_cast<T*>(std::memset(block + 1, 0, size));
}

char* Texts::room(std::ptrdiff_t length) { return allocate<char>(length); }

char* Texts::unpadded(const char* text, std::size_t length) {
  while (length > 0 && text[length - 1] == ' ') --length;
  char* const copy = allocate<char>(length);
  std::copy_n(text, length, copy);
  return copy;
}

char* Texts::trimmed(const char* text, std::size_t length) {
  const std::size_t blanks = leading_blanks(text, length);
  return unpadded(text + blanks, length - blanks);
}

char** Texts::list(const char* first, std::size_t length, int count) {
  if (first == nullptr) return nullptr;
  char** const texts = allocate<char*>(count);
  for (int index = 0; index < count; ++index) texts[index] = trimmed(first + index * length, length);
  return texts;
}

char** Texts::arguments(const char* first, std::size_t length, int step) {
  if (first == nullptr) return nullptr;
  const auto argument = [&](int index) { return first + length * step * index; };
  int count = 0;
  while (leading_blanks(argument(count), length) < length) ++count;
  char** const texts = allocate<char*>(count);
  for (int index = 0; index < count; ++index) texts[index] = trimmed(argument(index), length);
  return texts;
}

char*** Texts::argument_lists(const char* first, std::size_t length, int rows) {
  if (first == nullptr) return nullptr;
  char*** const lists = allocate<char**>(rows);
  for (int row = 0; row < rows; ++row) lists[row] = arguments(first + row * length, length, rows);
  return lists;
}

int store_padded(const char* text, char* to, std::size_t length) {
  const std::size_t stored = std::string_view(text).copy(to, length);
  std::fill(to + stored, to + length, ' ');
  return static_cast<int>(stored);
}

}  // namespace weft::fortran
