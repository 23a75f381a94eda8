// Answers a rank's questions with a planner plugin. schemas/planner_letters.hpp has their protocol.
#pragma once

namespace weft::sidecar {

// Ends the process once the rank has closed `line`.
[[noreturn]] void serve_plans(int line);

}  // namespace weft::sidecar
