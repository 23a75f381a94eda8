#include "kernel/diagnosis/lone_sentinel.hpp"

#include "kernel/control/job.hpp"

namespace weft {
namespace {

constexpr ipc::Nanoseconds rest = 500 * ipc::millisecond;

}  // namespace

bool LoneSentinel::is_needed() { return joined_job()->agent_socket < 0 && joined_job()->size == 1; }

void LoneSentinel::hear(const Weft__Agent__Testimony& testimony, bool is_sweep) {
  const bool is_certain = is_sweep && testimony.stalled != 0 && testimony.doubts == 0;
  if (is_certain && former_ && former_->entries == testimony.entries && former_->movements == testimony.movements) {
    abort_job(1,
              "deadlock: this process waits in MPI, but was started without mpiexec and so has no other rank. "
              "`mpiexec -n 1` would say what it waits for");
  }
  former_ = is_certain ? std::optional(testimony) : std::nullopt;
  sweep_at_ = testimony.stalled != 0 ? ipc::now() + rest : ipc::never;
}

bool LoneSentinel::take_sweep() {
  if (ipc::now() < sweep_at_) return false;
  sweep_at_ = ipc::never;
  return true;
}

}  // namespace weft
