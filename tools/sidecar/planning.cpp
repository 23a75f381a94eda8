#include "tools/sidecar/planning.hpp"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "ipc/letter.hpp"
#include "schemas/collective.h"
#include "schemas/planner_letters.hpp"
#include "tools/sidecar/host.hpp"

namespace weft::sidecar {
namespace {

namespace letters = planner_letters;

struct Answer {
  std::string reason;
  std::int64_t scratch_bytes = 0;
  std::vector<weft_step> steps;

  void send(int line) const {
    ipc::send_letter(line, {ipc::part_of(reason.data(), reason.size()), ipc::part_of(&scratch_bytes),
                            ipc::part_of(steps.data(), steps.size())});
  }
};

// Running out of memory here ends the sidecar, which its rank takes as it does any other death.
void take(void* asker, const weft_step* steps, std::int64_t step_count, std::int64_t scratch_bytes) noexcept {
  if (step_count >= 0) *static_cast<Answer*>(asker) = {{}, scratch_bytes, {steps, steps + step_count}};
}

Answer answer(const weft_collective_calls& calls, const ipc::Letter& question) {
  const auto numbers = [&](letters::Question part) { return ipc::items_of<std::int64_t>(question[part]).data(); };
  const auto blocks = ipc::items_of<weft_node_block>(question[letters::node_blocks]);
  const weft_question_lists lists{.input_sizes = numbers(letters::input_sizes),
                                  .output_sizes = numbers(letters::output_sizes),
                                  .shares = numbers(letters::shares),
                                  .destinations = numbers(letters::destinations),
                                  .sources = numbers(letters::sources),
                                  .nodes = ipc::items_of<std::int32_t>(question[letters::nodes]).data(),
                                  .node_blocks = blocks.data(),
                                  .node_block_count = std::ssize(blocks)};
  Answer answer{"it handed over no steps"};
  if (calls.plan(ipc::items_of<weft_question>(question[letters::fixed]).data(), &lists, take, &answer) != 0) {
    return {Host::take_explanation()};
  }
  return answer;
}

}  // namespace

void serve_plans(int line) try {
  const ipc::Letter greeting = ipc::receive_letter(line);
  if (greeting.size() != letters::greeting_parts ||
      ipc::items_of<std::uint64_t>(greeting[letters::version])[0] != letters::present_version) {
    throw std::runtime_error("weft-sidecar is of another release than the job");
  }
  const Host host(ipc::items_of<char>(greeting[letters::orders]).data(), "collective");
  Answer().send(line);
  for (ipc::Letter question; (question = ipc::receive_letter(line)).size() == letters::question_parts;) {
    answer(host.calls<weft_collective_calls>(), question).send(line);
  }
  std::exit(EXIT_SUCCESS);
} catch (const std::exception& failure) {
  Answer{failure.what()}.send(line);
  _exit(EXIT_FAILURE);
}

}  // namespace weft::sidecar
