#include "kernel/schedule/planner.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <string>

#include "kernel/control/job.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/host.hpp"
#include "kernel/host/planner_sidecar.hpp"
#include "kernel/host/request.hpp"

namespace weft {
namespace {

struct Planners {
  Planner& find(const Plugin& plugin, bool in_sidecar) {
    const auto known = std::ranges::find_if(all, [&](const Planner& planner) {
      return planner.plugin().library == plugin.library && planner.in_sidecar() == in_sidecar;
    });
    return known != all.end() ? *known : all.emplace_back(plugin, in_sidecar);
  }

  std::mutex mutex;
  std::deque<Planner> all;
};

// Every rank of the group must come to the same answer, and none knows how crowded another job or host is.
bool all_are_crowded(const NodeMap* nodes) {
  const Job& job = *joined_job();
  return job.crowded && (nodes == nullptr || (nodes->one_job && !job.several_hosts));
}

// No exception may unwind through the plugin.
void take(void* asker, const weft_step* steps, std::int64_t step_count, std::int64_t scratch_bytes) try {
  if (step_count >= 0) *static_cast<std::optional<PlannedSteps>*>(asker) = {{steps, steps + step_count}, scratch_bytes};
} catch (const std::bad_alloc&) {
  static_cast<std::optional<PlannedSteps>*>(asker)->reset();
}

}  // namespace

Planner::Planner(Plugin plugin, bool in_sidecar)
    : takes_outlines_(has_capability(plugin, "outlines")),
      plugin_(std::move(plugin)),
      sidecar_(in_sidecar ? std::make_unique<PlannerSidecar>(plugin_) : nullptr) {}

Planner::~Planner() = default;

Result<Planner*> Planner::open(std::string_view request, Look look) {
  static auto& planners = *new Planners;
  WEFT_TRY(load_settings());
  const PlacedRequest placed = WEFT_TRY(read_placement("collective plugin", request));
  std::vector<Plugin> fresh;
  if (look == Look::afresh) fresh = read_catalogue(plugin_folders(settings().plugin_path));
  const auto objection = [&](const Plugin& plugin) {
    return has_capability(plugin, "mover") ? "it moves data itself, and makes no plans" : placed.objection(plugin);
  };
  Planner* opened = nullptr;
  const auto start = [&](const Plugin& plugin) {
    const std::scoped_lock lock(planners.mutex);
    opened = &planners.find(plugin, placed.placement == "sidecar" || !allows(plugin, "in_process"));
    return opened->start();
  };
  WEFT_TRY(
      choose_plugin("collective", placed.name, look == Look::afresh ? fresh : installed_plugins(), objection, start));
  return opened;
}

Result<> Planner::start() {
  if (sidecar_) return sidecar_->wake();
  if (calls_ == nullptr) calls_ = static_cast<const weft_collective_calls*>(WEFT_TRY(load_plugin(plugin_)));
  return {};
}

pid_t Planner::sidecar_pid() const { return sidecar_ ? sidecar_->pid() : 0; }

void Planner::rest() {
  if (sidecar_) sidecar_->rest();
}

Result<PlannedSteps> Planner::ask_in_process(const weft_question& fixed, const weft_question_lists& lists) const {
  std::optional<PlannedSteps> answer;
  if (calls_->plan(&fixed, &lists, take, &answer) != 0) return fail(MPI_ERR_OTHER, "{}", take_plugin_explanation());
  if (!answer) return fail(MPI_ERR_NO_MEM, "it handed over no steps that could be stored");
  return std::move(*answer);
}

Result<Ref<const Plan>> Planner::ask(const Question& question) {
  // These flags follow from the node map, or are the same in every question, so the cache need not know them.
  weft_question fixed = question.fixed;
  if (all_are_crowded(question.node_map.get())) fixed.flags |= WEFT_CROWDED;
  if (!settings().reproducible) fixed.flags |= WEFT_EXACT;
  weft_question_lists lists = question.lists();
  if (question.node_map && !has_capability(plugin_, "node_blocks")) lists.nodes = question.node_map->listed().data();

  const std::string_view name = plugin_.name;
  Result<PlannedSteps> answer = sidecar_ ? sidecar_->ask(fixed, lists) : ask_in_process(fixed, lists);
  if (!answer) return fail(answer.error().code, "the collective plugin {} made no plan: {}", name, last_failure());
  auto plan = Plan::make(question, std::move(answer->steps), answer->scratch_bytes);
  if (!plan) return fail(MPI_ERR_INTERN, "the collective plugin {} made a faulty plan: {}", name, last_failure());
  return plan;
}

}  // namespace weft
