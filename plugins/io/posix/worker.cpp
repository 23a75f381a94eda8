#include "plugins/io/posix/worker.hpp"

#include <system_error>

#include "ipc/blocked_signals.hpp"
#include "plugins/io/posix/failure.hpp"

namespace weft::posix {

Worker::~Worker() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Worker::start() try {
  const ipc::BlockedSignals blocked;
  thread_ = std::thread([this] { run(); });
} catch (const std::system_error& error) {
  throw Failure{MPI_ERR_OTHER,
                std::string("cannot start a thread for the file: ") + error.what() + ". Check ulimit -u"};
}

void Worker::push(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) start();
    jobs_.push_back(std::move(job));
    ++pushed_;
  }
  changed_.notify_one();
}

void Worker::drain() {
  const Count awaited = pushed_;
  if (finished_ < awaited) wait_for_store(team_, [&] { return finished_ >= awaited; });
}

void Worker::run() {
  teams->adopt_thread();
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    ++finished_;
    wake_rank(team_, team_.rank);
  }
}

}  // namespace weft::posix
