#include "kernel/dynamic/service_names.hpp"

#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

#include "ipc/long_text.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/dynamic/broker.hpp"

namespace weft {
namespace {

struct Publication {
  // Returns once the broker has ended, and the name is free.
  void withdraw() const {
    shutdown(broker.get(), SHUT_WR);
    ipc::receive_text(broker.get());
  }

  std::string port;
  ipc::Descriptor broker;
};

struct Publications {
  std::mutex mutex;
  std::map<std::string, Publication, std::less<>> by_service;
};

Publications& published() {
  static auto& publications = *new Publications;
  return publications;
}

// Empty if names stay on their host.
std::string folder() {
  if (!settings().network_ports) return {};
  if (!settings().name_folder.empty()) return std::string(settings().name_folder);
  const char* const home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fmt::format("{}/.cache/weft/names", home) : "";
}

}  // namespace

Result<> publish_service(std::string_view service, std::string_view port) {
  if (port.size() >= MPI_MAX_PORT_NAME) {
    return fail(MPI_ERR_PORT, "port_name has {} characters, but may have only {}", port.size(), MPI_MAX_PORT_NAME - 1);
  }
  const std::array words{std::string(service), folder(), std::string(port)};
  ipc::Descriptor broker = WEFT_TRY(send_broker("publish", words, MPI_ERR_SERVICE));
  WEFT_TRY(await_broker(broker.get(), MPI_ERR_SERVICE));
  const std::lock_guard lock(published().mutex);
  published().by_service[std::string(service)] = {std::string(port), std::move(broker)};
  return {};
}

Result<> unpublish_service(std::string_view service, std::string_view port) {
  const std::lock_guard lock(published().mutex);
  const auto found = published().by_service.find(service);
  if (found == published().by_service.end() || found->second.port != port) {
    return fail(MPI_ERR_SERVICE, "service_name is \"{}\", which this process has not published for that port", service);
  }
  found->second.withdraw();
  published().by_service.erase(found);
  return {};
}

void unpublish_services() {
  const std::lock_guard lock(published().mutex);
  for (const auto& [service, publication] : std::exchange(published().by_service, {})) publication.withdraw();
}

Result<std::string> look_up_service(std::string_view service) {
  const ipc::Descriptor broker =
      WEFT_TRY(send_broker("lookup", std::array{std::string(service), folder()}, MPI_ERR_NAME));
  return await_broker(broker.get(), MPI_ERR_NAME);
}

}  // namespace weft
