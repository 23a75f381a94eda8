#include "kernel/api/mpi/dynamic.hpp"

#include <algorithm>
#include <cstdlib>

#include "kernel/api/mpi/check.hpp"
#include "kernel/api/mpi/communicator.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/words.hpp"
#include "kernel/dynamic/parent.hpp"
#include "kernel/dynamic/port.hpp"
#include "kernel/dynamic/service_names.hpp"
#include "kernel/dynamic/spawn.hpp"
#include "kernel/recovery/agreement.hpp"
#include "kernel/session/runtime.hpp"

namespace weft::mpi {
namespace {

struct BroodNames {
  const char* command;
  const char* size;
  const char* info;
};

Result<Brood> check_brood(const char* command, char** arguments, int size, MPI_Info info, const BroodNames& names) {
  Brood brood{{std::string(trimmed(WEFT_TRY(check::string(command, names.command))))},
              WEFT_TRY(check::natural(size, names.size)),
              WEFT_TRY(check::hints(info, names.info))};
  for (; arguments != nullptr && *arguments != nullptr; ++arguments) brood.command.emplace_back(*arguments);
  return brood;
}

Result<Ref<Communicator>> with_handler_of(const Communicator& comm, Result<Ref<Communicator>> made) {
  if (made) (*made)->set_error_handler(comm.error_handler());
  return made;
}

// Only the root calls `check_broods`.
Result<Ref<Communicator>> spawn_from(Communicator& comm, Rank root, int* error_codes, auto check_broods) {
  WEFT_TRY(comm.check_intra());
  return with_handler_of(comm,
                         spawn(comm, root, comm.rank() == root ? check_broods() : std::vector<Brood>(), error_codes));
}

// Only the root calls `open`, with the port's name and the hints.
Result<Ref<Communicator>> meet_at(const char* port, MPI_Info info, Rank root, Communicator& comm, auto open) {
  WEFT_TRY(comm.check_intra());
  const auto open_line = [&]() -> OpenedLine {
    if (comm.rank() != root) return {nullptr};
    const std::string_view name = trimmed(WEFT_TRY(check::string(port, "port_name")));
    return open(name, *WEFT_TRY(check::hints(info, "info")));
  };
  return with_handler_of(comm, connect_groups(comm, root, open_line()));
}

Result<ipc::Nanoseconds> patience_in(const Info& hints) {
  constexpr double longest = 1e9;  // keeps a deadline within the clock's range
  const std::optional<std::string> text = hints.get("timeout");
  if (!text) return settings().connect_timeout * ipc::millisecond;
  char* end = nullptr;
  const double seconds = std::strtod(text->c_str(), &end);
  if (text->empty() || *end != '\0' || !(seconds >= 0)) {
    return fail(MPI_ERR_INFO_VALUE, "timeout is \"{}\", but must be a number of seconds", *text);
  }
  return static_cast<ipc::Nanoseconds>(std::min(seconds, longest) * ipc::second);
}

}  // namespace

Result<Ref<Communicator>> comm_spawn(const char* command, char** arguments, int size, MPI_Info info, Rank root,
                                     Communicator& comm, int* error_codes) {
  return spawn_from(comm, root, error_codes, [&]() -> Result<std::vector<Brood>> {
    return std::vector{WEFT_TRY(check_brood(command, arguments, size, info, {"command", "maxprocs", "info"}))};
  });
}

Result<Ref<Communicator>> comm_spawn_multiple(int count, char** commands, char*** arguments, const int* sizes,
                                              const MPI_Info* infos, Rank root, Communicator& comm, int* error_codes) {
  return spawn_from(comm, root, error_codes, [&]() -> Result<std::vector<Brood>> {
    constexpr BroodNames names{"array_of_commands", "array_of_maxprocs", "array_of_info"};
    if (count < 1) return fail(MPI_ERR_ARG, "count is {}, but must be positive", count);
    WEFT_TRY(check::pointer(commands, names.command));
    WEFT_TRY(check::pointer(sizes, names.size));
    WEFT_TRY(check::pointer(infos, names.info));
    std::vector<Brood> broods;
    for (int index = 0; index < count; ++index) {
      char** const words = arguments != nullptr ? arguments[index] : nullptr;
      Result<Brood> brood = check_brood(commands[index], words, sizes[index], infos[index], names);
      if (!brood) return fail(brood.error().code, "at index {}, {}", index, last_failure());
      broods.push_back(brood.take());
    }
    return broods;
  });
}

Result<Ref<Communicator>> comm_accept(const char* port, MPI_Info info, Rank root, Communicator& comm) {
  return meet_at(port, info, root, comm, [&](std::string_view name, const Info& /*hints*/) -> OpenedLine {
    return WEFT_TRY(find_named_port(name))->accept(comm.trouble);
  });
}

Result<Ref<Communicator>> comm_connect(const char* port, MPI_Info info, Rank root, Communicator& comm) {
  return meet_at(port, info, root, comm, [&](std::string_view name, const Info& hints) -> OpenedLine {
    return connect_to_port(name, WEFT_TRY(patience_in(hints)), &comm.trouble);
  });
}

Result<Ref<Communicator>> comm_get_parent() {
  WEFT_TRY(check_runtime_held());
  return parents();
}

Result<Ref<Communicator>> comm_join(int socket) {
  Communicator& self = *WEFT_TRY(check::object(communicators, MPI_COMM_SELF, "MPI_COMM_SELF"));
  // Other threads may be using MPI_COMM_SELF.
  const auto alone = make<Communicator>(own_mint().mint(), Rank{0}, &self.group());
  return with_handler_of(self, connect_groups(*alone, Rank{0}, meet_through(socket)));
}

// Each member has completed its receives when it calls, so after the barrier nothing is in flight.
Result<> comm_disconnect(Communicator& comm) {
  if (!comm.predefined()) WEFT_TRY(await_survivors(comm));
  return comm_free(comm);
}

Result<std::string> open_port(const Info& /*hints*/) {
  WEFT_TRY(check_runtime_held());
  return open_named_port();
}

Result<> close_port(std::string_view port) { return close_named_port(trimmed(port)); }

Result<> publish_name(std::string_view service, const Info& /*hints*/, std::string_view port) {
  WEFT_TRY(check_runtime_held());
  return publish_service(service, port);
}

Result<> unpublish_name(std::string_view service, const Info& /*hints*/, std::string_view port) {
  return unpublish_service(service, port);
}

Result<std::string> lookup_name(std::string_view service, const Info& /*hints*/) {
  WEFT_TRY(check_runtime_held());
  return look_up_service(service);
}

}  // namespace weft::mpi
