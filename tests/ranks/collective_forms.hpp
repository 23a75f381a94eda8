// Lets one test body run a collective in its blocking, its nonblocking and its persistent form.
#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "ranks.hpp"

namespace ranks {

enum class Form { blocking, nonblocking, persistent };

class EveryForm : public testing::TestWithParam<Form> {
 protected:
  template <class... Arguments>
  int call(auto blocking, auto nonblocking, auto persistent, Arguments... arguments) {
    if (GetParam() == Form::blocking) return blocking(arguments...);
    MPI_Request request = MPI_REQUEST_NULL;
    if (GetParam() == Form::nonblocking) {
      const int error = nonblocking(arguments..., &request);
      return error != MPI_SUCCESS ? error : MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (const int error = persistent(arguments..., MPI_INFO_NULL, &request)) return error;
    MPI_Start(&request);
    const int error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    return error;
  }

  const int rank = rank_in();
  const int size = size_of();
};

#define COLLECTIVE(Name, name, ...) call(MPI_##Name, MPI_I##name, MPI_##Name##_init, __VA_ARGS__)
#define LARGE_COLLECTIVE(Name, name, ...) call(MPI_##Name##_c, MPI_I##name##_c, MPI_##Name##_init_c, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define IN_EVERY_FORM(Suite) \
  using Suite = EveryForm;   \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Form::blocking, Form::nonblocking, Form::persistent))
// NOLINTEND(bugprone-macro-parentheses)

using Ints = std::vector<int>;

// Counts on both sides of the crossover points.
inline constexpr std::array lengths{0, 1, 100, 5'000, 70'001};

// What `from` has for `to`.
inline Ints block(int from, int to, int length) {
  Ints values(length);
  std::iota(values.begin(), values.end(), from * 1'000'003 + to * 10'007);
  return values;
}

inline Ints joined(int count, auto block_of) {
  Ints all;
  for (int index = 0; index < count; ++index) {
    const Ints next = block_of(index);
    all.insert(all.end(), next.begin(), next.end());
  }
  return all;
}

// Frees a committed datatype at the end of a test.
class Type {
 public:
  explicit Type(auto constructor, auto... arguments) {
    constructor(arguments..., &type_);
    MPI_Type_commit(&type_);
  }
  Type(const Type&) = delete;
  Type& operator=(const Type&) = delete;
  ~Type() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

// An int and a gap of the same size.
inline Type spaced_int() { return Type(MPI_Type_create_resized, MPI_INT, 0, 2 * sizeof(int)); }

inline Ints spaced(const Ints& values) {
  Ints wide(2 * values.size(), -1);
  for (std::size_t index = 0; index < values.size(); ++index) wide[2 * index] = values[index];
  return wide;
}

}  // namespace ranks
