#include "kernel/communicator/hints.hpp"

#include <array>

namespace weft {
namespace {

constexpr std::array assertions{"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
                                "mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering"};

}  // namespace

void Hints::update(const Info& info) {
  for (std::size_t bit = 0; bit < assertions.size(); ++bit) {
    const std::optional<std::string> value = info.get(assertions[bit]);
    if (value == "true") asserted_ |= 1U << bit;
    if (value == "false") asserted_ &= ~(1U << bit);
  }
}

void Hints::describe(Info& info) const {
  for (std::size_t bit = 0; bit < assertions.size(); ++bit) {
    info.set(assertions[bit], (asserted_ >> bit & 1U) != 0 ? "true" : "false");
  }
}

}  // namespace weft
