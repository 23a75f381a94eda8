// A memory fence that one thread makes for all of its process. Threads that meet it only rarely then need none of their
// own, but std::atomic_signal_fence.
#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace weft::ipc {

// False if the system has none. The first call takes milliseconds in a process that has several threads.
inline bool allow_process_fence() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

inline void process_fence() { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); }

}  // namespace weft::ipc
