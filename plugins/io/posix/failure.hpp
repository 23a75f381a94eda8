// Failure is what the plugin throws within itself. An Outcome catches it before a C boundary or a collective step.
#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "plugins/io/posix/services.hpp"

namespace weft::posix {

struct Failure {
  int error_class = MPI_SUCCESS;
  std::string text;
};

// Throws the latest failure if a service has answered with its class.
void check(int error_class);
// Throws for errno, as "cannot VERB "NAME": reason".
[[noreturn]] void fail_to(const char* verb, const std::string& name);

// The first failure of several steps, so that a rank can keep up with the others after it.
class Outcome {
 public:
  // Starts with the latest failure, unless `refusal` is MPI_SUCCESS.
  explicit Outcome(int refusal = MPI_SUCCESS) noexcept {
    attempt([&] { check(refusal); });
  }

  bool good() const { return failure_.error_class == MPI_SUCCESS; }
  const Failure& failure() const { return failure_; }

  // Runs the step unless one has failed. Says whether all is still good.
  template <class Step>
  bool attempt(Step step) noexcept {
    try {
      if (good()) step();
    } catch (Failure& failure) {
      failure_ = std::move(failure);
    } catch (const std::bad_alloc&) {
      run_out_of_memory();
    } catch (const std::length_error&) {
      run_out_of_memory();
    }
    return good();
  }

  // Makes the failure, if any, this thread's latest, and gives its class.
  int report() const { return good() ? MPI_SUCCESS : teams->fail(failure_.error_class, failure_.text.c_str()); }

 private:
  // The text is short enough to need no allocation.
  void run_out_of_memory() { failure_ = {MPI_ERR_NO_MEM, "out of memory"}; }

  Failure failure_;
};

// Gives what the kernel is to be told of `body`.
template <class Body>
int answer(Body body) noexcept {
  Outcome outcome;
  outcome.attempt(body);
  return outcome.report();
}

}  // namespace weft::posix
