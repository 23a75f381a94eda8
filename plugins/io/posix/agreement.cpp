#include "plugins/io/posix/agreement.hpp"

#include <array>

namespace weft::posix {
namespace {

[[noreturn]] void share_failure(weft_team& team, const Outcome& outcome, int first_failed) {
  struct {
    int error_class;
    std::array<char, MPI_MAX_ERROR_STRING> text;
  } shared{outcome.failure().error_class, {}};
  outcome.failure().text.copy(shared.text.data(), shared.text.size() - 1);
  check(teams->broadcast(&team, &shared, sizeof shared, first_failed));
  if (!outcome.good()) throw Failure(outcome.failure());
  throw Failure{shared.error_class, "on rank " + std::to_string(first_failed) + ", " + shared.text.data()};
}

}  // namespace

void agree(weft_team& team, const Outcome& outcome, std::int64_t value, const char* subject) {
  // The greatest complement is that of the least value.
  std::array<std::int64_t, 3> greatest{outcome.good() ? 0 : team.size - team.rank, value, ~value};
  check(teams->allreduce(&team, greatest.data(), greatest.size(), MPI_INT64_T, MPI_MAX));
  if (greatest[0] != 0) share_failure(team, outcome, static_cast<int>(team.size - greatest[0]));
  if (greatest[1] != ~greatest[2]) {
    throw Failure{MPI_ERR_NOT_SAME, std::string("all ranks must give the same ") + subject + ", but they differ"};
  }
}

}  // namespace weft::posix
