// Texts holds the C strings of one call. Fortran's have a length apart, and are padded with blanks.
#pragma once

#include <cstddef>

namespace weft::fortran {

class Texts {
 public:
  Texts() = default;
  Texts(const Texts&) = delete;
  Texts& operator=(const Texts&) = delete;
  ~Texts();

  // Without the blanks at its end, or at either end.
  char* unpadded(const char* text, std::size_t length);
  char* trimmed(const char* text, std::size_t length);
  // An empty string with room for that many characters.
  char* room(std::ptrdiff_t length);

  // These are null if `first` is.

  // The elements of an array.
  char** list(const char* first, std::size_t length, int count);
  // Every `step`th element, up to a blank one.
  char** arguments(const char* first, std::size_t length, int step = 1);
  // The arguments in each row of a matrix.
  char*** argument_lists(const char* first, std::size_t length, int rows);

 private:
  template <class T>
  T* allocate(std::ptrdiff_t count);

  void* newest_ = nullptr;  // each block starts with the address of the one before
};

// Stores what fits of a C string, and gives the length stored.
int store_padded(const char* text, char* to, std::size_t length);

// No more of a length than a Fortran string has.
inline int at_most(int wanted, std::size_t length) {
  return wanted > 0 && static_cast<std::size_t>(wanted) > length ? static_cast<int>(length) : wanted;
}

// In C, a capacity counts the terminator, unless it is 0 to ask for the length alone.
inline int c_capacity(int capacity) { return capacity > 0 ? capacity + 1 : capacity; }

}  // namespace weft::fortran
