#include "tools/mpiexec/swaps/swapping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/mpiexec/text.hpp"

namespace weft::launch {

std::string first_failure(const Roster& roster, std::vector<Answer> answers) {
  std::erase_if(answers, [](const Answer& answer) { return answer.failure.empty(); });
  if (answers.empty()) return {};
  const Answer& first = *std::ranges::min_element(answers, {}, &Answer::rank);
  return fmt::format("{}: {}", and_others(roster.name(first.rank), answers.size()), first.failure);
}

std::vector<std::string> common_choices(const std::vector<Answer>& offers) {
  std::vector<std::string> common = std::ranges::min_element(offers, {}, &Answer::rank)->choices;
  for (const Answer& offer : offers) {
    std::erase_if(common, [&](const std::string& choice) { return std::ranges::count(offer.choices, choice) == 0; });
  }
  return common;
}

void tell_swapped(Recipient& asker, const std::string& former, const std::string& present, int ranks) {
  Weft__Agent__Swapped swapped = WEFT__AGENT__SWAPPED__INIT;
  swapped.former = ipc::text_field(former);
  swapped.present = ipc::text_field(present);
  swapped.ranks = ranks;
  asker.send(swapped.base);
}

std::string still_queued(Seconds patience) {
  return fmt::format("an earlier swap is still under way after {} s", patience.count());
}

std::string no_answer(const Roster& roster, const std::set<int>& silent, Seconds patience) {
  return fmt::format("no answer within {} s from {}, which may be stopped", patience.count(),
                     and_others(roster.name(*silent.begin()), silent.size()));
}

std::string switched_without(const std::string& no_answer, const std::string& present) {
  return fmt::format("{}. The others have switched to {}, and it will when it runs again", no_answer, present);
}

}  // namespace weft::launch
