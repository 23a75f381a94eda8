// Puts a question to the collective plugin, which is loaded when the first one is asked.
#pragma once

#include "kernel/schedule/plan.hpp"

namespace weft {

Result<Ref<const Plan>> ask_planner(const Question& question);

}  // namespace weft
