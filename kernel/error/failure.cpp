#include <pthread.h>

#include "kernel/error/result.hpp"
#include "kernel/error/scope.hpp"

namespace weft {
namespace {

struct Failure {
  std::string text;
  Ref<ErrorScope> blamed;
};

// Not a thread_local, which exit() would destroy before it runs the program's handlers, and those may call MPI.
Failure& this_threads_failure() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void* failure) { delete static_cast<Failure*>(failure); }) != 0) {
      throw std::bad_alloc();
    }
    return made;
  }();
  auto* failure = static_cast<Failure*>(pthread_getspecific(key));
  if (failure == nullptr) pthread_setspecific(key, failure = new Failure);
  return *failure;
}

}  // namespace

Error record_failure(int code, fmt::string_view format, fmt::format_args arguments) {
  this_threads_failure().text = fmt::vformat(format, arguments);
  return {code};
}

const std::string& last_failure() { return this_threads_failure().text; }

void blame(ErrorScope& scope) { this_threads_failure().blamed = &scope; }

Ref<ErrorScope> take_blamed() { return std::exchange(this_threads_failure().blamed, nullptr); }

}  // namespace weft
