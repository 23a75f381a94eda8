// Result is a value or an MPI error code: how every fallible function of the kernel answers.
#pragma once

#include <fmt/core.h>
#include <mpi.h>

#include <string>
#include <utility>

namespace weft {

// Only the code travels, so that an error costs a register. Its text waits in last_failure().
struct [[nodiscard]] Error {
  int code;
};

template <class T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : code_(error.code) {}

  explicit operator bool() const { return code_ == MPI_SUCCESS; }
  Error error() const { return {code_}; }
  T& operator*() { return value_; }
  T* operator->() { return &value_; }
  T take() { return std::move(value_); }

 private:
  T value_{};
  int code_ = MPI_SUCCESS;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : code_(error.code) {}

  explicit operator bool() const { return code_ == MPI_SUCCESS; }
  Error error() const { return {code_}; }
  void take() {}

 private:
  int code_ = MPI_SUCCESS;
};

[[gnu::cold]] Error record_failure(int code, fmt::string_view format, fmt::format_args arguments);

// Says what happened and, where it helps, what to do next. The binding adds the rank and the call's name.
template <class... Arguments>
[[gnu::cold, gnu::noinline]] Error fail(int code, fmt::format_string<Arguments...> format, Arguments... arguments) {
  return record_failure(code, format, fmt::make_format_args(arguments...));
}

// The text of this thread's latest fail().
const std::string& last_failure();

}  // namespace weft

// Yields the value of a Result, or returns its error from the enclosing function.
#define WEFT_TRY(...)                \
  __extension__({                    \
    auto weft_tried = (__VA_ARGS__); \
    if (!weft_tried) [[unlikely]]    \
      return weft_tried.error();     \
    weft_tried.take();               \
  })
