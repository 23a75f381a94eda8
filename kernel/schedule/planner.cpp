#include "kernel/schedule/planner.hpp"

#include <atomic>
#include <memory>
#include <new>
#include <string>

#include "kernel/control/job.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/host/host.hpp"

namespace weft {
namespace {

Result<const LoadedPlugin*> chosen_planner() {
  static constinit std::atomic<const LoadedPlugin*> chosen = nullptr;
  const LoadedPlugin* known = chosen.load(std::memory_order_acquire);
  if (known != nullptr) return known;
  auto opened = std::make_unique<LoadedPlugin>(WEFT_TRY(open_plugin("collective", settings().collective)));
  return chosen.compare_exchange_strong(known, opened.get()) ? opened.release() : known;
}

struct Answer {
  std::vector<weft_step> steps;
  Bytes scratch_bytes = 0;
  bool taken = false;
};

// No exception may unwind through the plugin.
void take(void* asker, const weft_step* steps, std::int64_t step_count, std::int64_t scratch_bytes) try {
  if (step_count >= 0) *static_cast<Answer*>(asker) = {{steps, steps + step_count}, scratch_bytes, true};
} catch (const std::bad_alloc&) {
  static_cast<Answer*>(asker)->taken = false;
}

}  // namespace

Result<Ref<const Plan>> ask_planner(const Question& question) {
  const LoadedPlugin& planner = *WEFT_TRY(chosen_planner());
  const std::string_view name = planner.plugin->name;

  // These flags are the same in every question of a process, so the cache need not know them.
  weft_question fixed = question.fixed;
  if (joined_job()->crowded) fixed.flags |= WEFT_CROWDED;
  if (!settings().reproducible) fixed.flags |= WEFT_EXACT;
  const weft_question_lists lists = question.lists();

  Answer answer;
  if (static_cast<const weft_collective_calls*>(planner.calls)->plan(&fixed, &lists, take, &answer) != 0) {
    return fail(MPI_ERR_OTHER, "the collective plugin {} made no plan: {}", name, take_plugin_explanation());
  }
  if (!answer.taken) return fail(MPI_ERR_NO_MEM, "the collective plugin {} gave no plan that could be stored", name);
  auto plan = Plan::make(question, std::move(answer.steps), answer.scratch_bytes);
  if (!plan) return fail(MPI_ERR_INTERN, "the collective plugin {} made a faulty plan: {}", name, last_failure());
  return plan;
}

}  // namespace weft
