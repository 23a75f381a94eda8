// Recipe is the call that made a datatype, kept in the form in which MPI_Type_get_contents gives it back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernel/object/units.hpp"

namespace weft {

// Whether a constructor was called by its classic name or by its large-count one, which ends in _c.
enum class Form : std::uint8_t { classic, large };

// The program's array of 32-bit or 64-bit integers, or one number that stands for all of its entries.
class Numbers {
 public:
  Numbers(const int* narrow) : narrow_(narrow) {}
  Numbers(const std::int64_t* wide) : wide_(wide) {}
  static Numbers all(std::int64_t value) {
    Numbers numbers;
    numbers.value_ = value;
    return numbers;
  }

  std::int64_t operator[](Count index) const {
    return narrow_ != nullptr ? narrow_[index] : wide_ != nullptr ? wide_[index] : value_;
  }

 private:
  Numbers() = default;

  const int* narrow_ = nullptr;
  const std::int64_t* wide_ = nullptr;
  std::int64_t value_ = 0;
};

// The datatypes among the arguments are the type's members. A large-count call keeps its counts and its addresses
// together in `large_counts`.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  Form form = Form::classic;
  std::vector<int> integers;
  std::vector<std::int64_t> addresses;
  std::vector<std::int64_t> large_counts;

  void add_integers(Numbers numbers, Count count) { append(integers, numbers, count); }
  void add_counts(Numbers numbers, Count count) {
    form == Form::large ? append(large_counts, numbers, count) : append(integers, numbers, count);
  }
  void add_addresses(Numbers numbers, Count count) {
    append(form == Form::large ? large_counts : addresses, numbers, count);
  }
  void add_integer(int number) { integers.push_back(number); }
  void add_count(Count number) { add_counts(Numbers::all(number), 1); }
  void add_address(Bytes number) { add_addresses(Numbers::all(number), 1); }

 private:
  template <class T>
  static void append(std::vector<T>& list, Numbers numbers, Count count) {
    list.reserve(list.size() + count);
    for (Count index = 0; index < count; ++index) list.push_back(static_cast<T>(numbers[index]));
  }
};

}  // namespace weft
