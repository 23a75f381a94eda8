// Failure is why a job ended badly or could not start: mpiexec's exit status, and the one message that it prints.
#pragma once

#include <fmt/core.h>

#include <string>

namespace weft::launch {

// Those of a shell and of timeout(1).
namespace exit_status {
constexpr int failed = 1;
constexpr int bad_usage = 2;
constexpr int timed_out = 124;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int killed_by(int signal) { return 128 + signal; }
}  // namespace exit_status

struct Failure {
  int status;
  std::string message;  // may be empty

  // The message as the user sees it.
  std::string line() const { return message.empty() ? "" : "mpiexec: " + message + "\n"; }
};

template <class... Arguments>
[[noreturn]] void reject_usage(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Failure{exit_status::bad_usage, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

// Throws "cannot `action`", with the cause that errno holds.
void require(bool succeeded, const char* action);

// "signal 11 (Segmentation fault)"
std::string describe_signal(int signal);

}  // namespace weft::launch
