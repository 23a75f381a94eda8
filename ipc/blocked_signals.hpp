// BlockedSignals keeps all signals from this thread while it lives, and so from the threads and helpers that it starts.
#pragma once

#include <pthread.h>

#include <csignal>

namespace weft::ipc {

class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

}  // namespace weft::ipc
