// What a rank and the sidecar of its planner tell each other, in the letters of ipc/letter.hpp.
//
// The sidecar is started with the argument `planner_mode`, and finds a stream socket waiting on ipc::sidecar_socket.
// The rank's first letter is a greeting, and each later one a question. The sidecar answers each, and ends when the
// stream does. An answer is a refusal if its reason is not empty.
#pragma once

#include <cstdint>

namespace weft::planner_letters {

constexpr const char* planner_mode = "--planner";
// The sidecar is installed with the kernel, but a running job may meet a newer one.
constexpr std::uint64_t present_version = 1;

// The parts of each letter, in order. The orders are as in ipc::SidecarSegment.
enum Greeting { version, orders, greeting_parts };
enum Question { fixed, input_sizes, output_sizes, shares, destinations, sources, nodes, node_blocks, question_parts };
enum Answer { reason, scratch_bytes, steps, answer_parts };

}  // namespace weft::planner_letters
