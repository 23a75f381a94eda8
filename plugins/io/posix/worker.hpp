// Worker is a thread, started on first use, that carries out a file's nonblocking accesses in order.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "plugins/io/posix/services.hpp"

namespace weft::posix {

class Worker {
 public:
  explicit Worker(const weft_team& team) : team_(team) {}
  Worker(const Worker&) = delete;
  // It has been drained.
  ~Worker();

  // The job throws nothing. It will not run if this throws.
  void push(std::function<void()> job);
  // Waits for all jobs so far, and advances MPI meanwhile.
  void drain();

 private:
  void start();
  void run();

  const weft_team& team_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool stopping_ = false;
  std::atomic<Count> pushed_ = 0;
  std::atomic<Count> finished_ = 0;
  std::thread thread_;
};

}  // namespace weft::posix
