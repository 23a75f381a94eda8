#include "kernel/session/session.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "kernel/communicator/communicator.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/hook/life.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/messaging/idleness.hpp"
#include "kernel/session/runtime.hpp"
#include "kernel/session/thread_level.hpp"

namespace weft {
namespace {

constexpr std::string_view thread_level_key = "thread_level";

constexpr std::string_view memory_kinds_key = "mpi_memory_alloc_kinds";
constexpr std::string_view standard_memory_kinds = "mpi,system";
constexpr std::array restricted_memory_kinds{"mpi:alloc_mem", "mpi:win_allocate", "mpi:win_allocate_shared"};

// A kind that is asked for and supported must be reported in the very words of the request.
std::string supported_memory_kinds(std::string_view requested) {
  std::string kinds = std::string(standard_memory_kinds) + device_memory_kinds();
  for (const auto item : std::views::split(requested, ',')) {
    const std::string_view kind(item.begin(), item.end());
    const bool restricted = std::ranges::count(restricted_memory_kinds, kind) > 0 ||
                            (kind.find(':') != std::string_view::npos && supports_memory_kind(kind));
    if (restricted) kinds.append(",").append(kind);
  }
  return kinds;
}

}  // namespace

constinit HandleTable<Session> sessions;

Result<> Session::start(const Info& hints) {
  thread_level_ = hints.get(thread_level_key).value_or(std::string(thread_level_name(MPI_THREAD_MULTIPLE)));
  if (std::ranges::count(thread_levels, thread_level_, &ThreadLevel::name) == 0) {
    return fail(MPI_ERR_INFO_VALUE, "the thread_level \"{}\" is not the name of one, such as MPI_THREAD_MULTIPLE",
                thread_level_);
  }
  if (thread_level_ == thread_level_name(MPI_THREAD_MULTIPLE)) expect_concurrent_calls();
  WEFT_TRY(hold_runtime());
  memory_kinds_ =
      supported_memory_kinds(hints.get(memory_kinds_key).value_or(std::string(settings().memory_alloc_kinds)));
  return {};
}

void Session::finalize() {
  conclude_hooks(this);
  retire_communicators_of(this);
  release_runtime();
}

void Session::describe(Info& info) const {
  info.set(thread_level_key, thread_level_);
  describe_memory_kinds(this, info);
}

void describe_memory_kinds(const Session* session, Info& info) {
  info.set(memory_kinds_key,
           session != nullptr ? session->memory_kinds_ : supported_memory_kinds(settings().memory_alloc_kinds));
}

}  // namespace weft
