#include "kernel/control/collective_orders.hpp"

#include <algorithm>
#include <span>

#include "ipc/message.hpp"
#include "kernel/schedule/engagement.hpp"
#include "kernel/schedule/planner.hpp"

namespace weft {
namespace {

// These last from the pause until the series go on.
struct Pause {
  std::vector<Tally> unreported;
  std::vector<Tally> exceptions;
};
constinit Pause* pause = nullptr;

void report_tallies(Findings& findings) {
  if (pause == nullptr) pause = new Pause{Series::pause_all()};
  while (!pause->unreported.empty() && findings.tallies.size() < WEFT__AGENT__TALLY__LIMIT__PER_PACKET) {
    const Tally& tally = pause->unreported.back();
    Weft__Agent__Tally reported = WEFT__AGENT__TALLY__INIT;
    reported.context = number(tally.context);
    reported.first_member = number(tally.first_member);
    reported.tag = tally.tag;
    reported.members = tally.members;
    reported.count = tally.count;
    findings.tallies.push_back(reported);
    pause->unreported.pop_back();
  }
}

void note_exceptions(const Weft__Agent__Order& order) {
  for (const Weft__Agent__Tally* tally : std::span(order.tallies, order.n_tallies)) {
    pause->exceptions.push_back(
        {Context{tally->context}, Rank{tally->first_member}, tally->tag, tally->members, tally->count});
  }
}

void resume() {
  delete std::exchange(pause, nullptr);
  Series::resume_all();
}

}  // namespace

bool concerns_collectives(const Weft__Agent__Order& order) {
  return order.step >= WEFT__AGENT__ORDER__STEP__SURVEY_COLLECTIVES && order.step <= WEFT__AGENT__ORDER__STEP__RESUME;
}

Result<> steer_collectives(const Weft__Agent__Order& order, Findings& findings) {
  const Edition edition{order.epoch};
  switch (order.step) {
    case WEFT__AGENT__ORDER__STEP__SURVEY_COLLECTIVES:
      findings.of_collectives = Selection::is_asked_for(order.request);
      if (findings.of_collectives) findings.choices = WEFT_TRY(Selection::survey(order.request));
      break;
    case WEFT__AGENT__ORDER__STEP__PREPARE_COLLECTIVES:
      findings.choices = {Selection::of(Selection::present()).title()};
      return Selection::prepare(edition, order.request);
    case WEFT__AGENT__ORDER__STEP__PAUSE: report_tallies(findings); break;
    case WEFT__AGENT__ORDER__STEP__POSTPONE: note_exceptions(order); break;
    case WEFT__AGENT__ORDER__STEP__CHANGE:
      Series::change_all(edition, std::move(pause->exceptions));
      resume();
      Selection::make_present(edition);
      break;
    default: resume(); Selection::abandon(edition);
  }
  return {};
}

Weft__Agent__Collectives describe_collectives() {
  const Selection& selection = Selection::of(Selection::present());
  Weft__Agent__Collectives described = WEFT__AGENT__COLLECTIVES__INIT;
  if (const Plugin* const planner = selection.planner_plugin()) {
    described.planner = ipc::text_field(planner->name);
    described.planner_version = ipc::text_field(planner->version);
  }
  if (const Plugin* const mover = selection.mover_plugin()) {
    described.mover = ipc::text_field(mover->name);
    described.mover_version = ipc::text_field(mover->version);
  }
  described.in_sidecar = selection.plans_in_sidecar();
  if (const Planner* const planner = selection.opened_planner()) described.sidecar_pid = planner->sidecar_pid();
  described.crews = Engagement::crew_count();
  return described;
}

}  // namespace weft
