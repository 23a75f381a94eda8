#include "kernel/host/planner_sidecar.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "ipc/socket.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/host/sidecar_process.hpp"
#include "schemas/planner_letters.hpp"

namespace weft {
namespace {

namespace letters = planner_letters;

// A planner that ends this often over one question is at fault itself.
constexpr int most_attempts = 5;

bool is_answer(const ipc::Letter& letter) {
  return letter.size() == letters::answer_parts && letter[letters::scratch_bytes].size() == sizeof(std::int64_t);
}

Result<PlannedSteps> read_answer(const ipc::Letter& letter) {
  if (const auto reason = ipc::items_of<char>(letter[letters::reason]); !reason.empty()) {
    return fail(MPI_ERR_OTHER, "{}", std::string_view(reason.data(), reason.size()));
  }
  const auto steps = ipc::items_of<weft_step>(letter[letters::steps]);
  return PlannedSteps{{steps.begin(), steps.end()}, ipc::items_of<std::int64_t>(letter[letters::scratch_bytes])[0]};
}

}  // namespace

ipc::Letter PlannerSidecar::exchange(Parts parts, std::int64_t milliseconds) const {
  const ipc::Nanoseconds deadline = ipc::now() + milliseconds * ipc::millisecond;
  return ipc::send_letter(line_.get(), parts, deadline) ? ipc::receive_letter(line_.get(), deadline) : ipc::Letter();
}

// Gives the answer to the greeting.
Result<ipc::Letter> PlannerSidecar::start() {
  const std::string orders = WEFT_TRY(sidecar_orders(plugin_));
  {
    auto [tie, far_tie] = ipc::socket_pair(SOCK_SEQPACKET);
    auto [line, far_line] = ipc::socket_pair(SOCK_STREAM);
    const std::array<std::uint8_t, 1> nothing{};
    if (!tie || !far_tie || !line || !far_line || !ipc::send_packet(tie.get(), nothing, far_line.get())) {
      return fail(MPI_ERR_OTHER, "cannot make a socket for a sidecar: {}", strerrordesc_np(errno));
    }
    pid_ = WEFT_TRY(start_sidecar(plugin_, far_tie.get(), letters::planner_mode));
    tie_ = std::move(tie);
    line_ = std::move(line);
  }
  return exchange({ipc::part_of(&letters::present_version), ipc::part_of(orders.c_str(), orders.size() + 1)},
                  settings().probe_timeout);
}

// A forked child of the program may hold the tie open, so it is shut down first.
void PlannerSidecar::stop() {
  if (tie_) shutdown(tie_.get(), SHUT_RDWR);
  tie_.reset();
  line_.reset();
  pid_ = 0;
}

// With no parts, the question is only whether the sidecar can start.
Result<PlannedSteps> PlannerSidecar::insist(Parts question) {
  const std::scoped_lock lock(mutex_);
  if (question.size() == 0 && line_) return PlannedSteps();
  bool silent = false;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const bool running = static_cast<bool>(line_);
    ipc::Letter answer = running ? ipc::Letter() : WEFT_TRY(start());
    if (is_answer(answer) && !answer[letters::reason].empty()) {
      stop();
    } else if (question.size() > 0 && (running || is_answer(answer))) {
      // A plan may really take long, so each attempt gets twice the time.
      answer = exchange(question, settings().sidecar_timeout << attempt);
    }
    if (is_answer(answer)) return read_answer(answer);
    silent = errno == ETIMEDOUT;
    stop();
  }
  return fail(MPI_ERR_OTHER, "{} of its sidecars in a row failed, and the last {}", most_attempts,
              silent ? "did not answer in time" : "crashed, exited or was killed");
}

Result<> PlannerSidecar::wake() {
  WEFT_TRY(insist({}));
  return {};
}

void PlannerSidecar::rest() {
  const std::scoped_lock lock(mutex_);
  stop();
}

Result<PlannedSteps> PlannerSidecar::ask(const weft_question& question, const weft_question_lists& lists) {
  using ipc::part_of;
  return insist({part_of(&question), part_of(lists.input_sizes, question.input_blocks),
                 part_of(lists.output_sizes, question.output_blocks), part_of(lists.shares, question.size),
                 part_of(lists.destinations, question.input_blocks), part_of(lists.sources, question.output_blocks),
                 part_of(lists.nodes, question.size), part_of(lists.node_blocks, lists.node_block_count)});
}

// Between questions, the only news on the line is the sidecar's end.
pid_t PlannerSidecar::pid() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && line_) {
    if (pollfd source{line_.get(), POLLIN, 0}; poll(&source, 1, 0) > 0) stop();
  }
  return pid_;
}

}  // namespace weft
