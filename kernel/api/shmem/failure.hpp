// OpenSHMEM has no error handlers: a call that cannot be carried out ends the job, and says why.
#pragma once

#include "kernel/api/shmem/calls.hpp"
#include "kernel/control/job.hpp"
#include "kernel/error/result.hpp"

namespace weft::shmem {

[[noreturn, gnu::cold, gnu::noinline]] inline void give_up(Call call, Error /*latest*/) {
  abort_job(1, fmt::format("{}: {}", call, last_failure()));
}

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Call call, fmt::format_string<Arguments...> format,
                                                   Arguments... arguments) {
  give_up(call, fail(MPI_ERR_ARG, format, arguments...));
}

template <class T>
T must(Call call, Result<T> result) {
  if (!result) give_up(call, result.error());
  return result.take();
}

template <class T>
T& given(Call call, T* pointer, const char* name) {
  if (pointer == nullptr) refuse(call, "{} is a null pointer", name);
  return *pointer;
}

}  // namespace weft::shmem
