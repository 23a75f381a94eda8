// Recipe is the call that made a datatype, kept in the form in which MPI_Type_get_contents gives it back.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/object/integers.hpp"

namespace weft {

// The datatypes among the arguments are the type's members.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  // Whether it was the constructor's _c twin, which keeps its counts and its addresses together in `large_counts`.
  bool large = false;
  std::vector<int> integers;
  std::vector<std::int64_t> addresses;
  std::vector<std::int64_t> large_counts;

  void add_integers(Integers values) { append(integers, values); }
  void add_counts(Integers values) { large ? append(large_counts, values) : append(integers, values); }
  void add_addresses(Integers values) { append(large ? large_counts : addresses, values); }
  void add_integer(int value) { integers.push_back(value); }
  void add_count(Count value) { add_counts({&value, 1}); }
  void add_address(Bytes value) { add_addresses({&value, 1}); }

 private:
  template <class T>
  static void append(std::vector<T>& list, Integers values) {
    list.reserve(list.size() + values.size());
    for (Count index = 0; index < values.size(); ++index) list.push_back(static_cast<T>(values[index]));
  }
};

}  // namespace weft
