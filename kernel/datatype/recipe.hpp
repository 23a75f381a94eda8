// Recipe is the call that made a datatype, kept in the form in which MPI_Type_get_contents gives it back.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>

#include "kernel/object/integers.hpp"

namespace weft {

// The datatypes among the arguments are the type's members.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  // Whether it was the constructor's _c twin, which keeps its counts and its addresses together in `large_counts`.
  bool large = false;
  // Those of a subarray in three dimensions need no allocation.
  boost::container::small_vector<int, 12> integers;
  boost::container::small_vector<std::int64_t, 2> addresses;
  boost::container::small_vector<std::int64_t, 2> large_counts;

  void add_integers(Integers values) { append(integers, values); }
  void add_counts(Integers values) { large ? append(large_counts, values) : append(integers, values); }
  void add_addresses(Integers values) { append(large ? large_counts : addresses, values); }
  void add_integer(int value) { integers.push_back(value); }
  void add_count(Count value) { add_counts({&value, 1}); }
  void add_address(Bytes value) { add_addresses({&value, 1}); }

 private:
  template <class T>
  static void append(boost::container::small_vector_base<T>& list, Integers values) {
    list.resize(list.size() + values.size(), boost::container::default_init);
    T* const added = list.data() + list.size() - values.size();
    for (Count index = 0; index < values.size(); ++index) added[index] = static_cast<T>(values[index]);
  }
};

}  // namespace weft
