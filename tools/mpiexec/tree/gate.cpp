#include "tools/mpiexec/tree/gate.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/tree/addresses.hpp"
#include "tools/mpiexec/tree/tcp.hpp"

namespace weft::launch {
namespace {

constexpr std::size_t most_callers = 256;  // the others wait in the system's queue
constexpr std::size_t largest_first_parcel = 4096;

// The connections that it accepts inherit its options.
ipc::Descriptor open_port(const GateSettings& settings, const std::string& address) {
  for (int port = settings.first_port; port <= settings.last_port; ++port) {
    const Endpoint own = endpoint_of(address, port);
    ipc::Descriptor listener = open_socket(own->ai_family, settings.patience);
    require(bool(listener), "open a socket");
    set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    if (own->ai_family == AF_INET6) set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(listener.get(), own->ai_addr, own->ai_addrlen) == 0 && listen(listener.get(), SOMAXCONN) == 0)
      return listener;
  }
  throw Failure{exit_status::failed,
                fmt::format("cannot listen on {}{}: {}", host_name(),
                            settings.last_port == 0
                                ? ""
                                : fmt::format(" at a port from {} to {}", settings.first_port, settings.last_port),
                            std::strerror(errno))};
}

int port_of(const ipc::Descriptor& listener) {
  sockaddr_in6 address{};  // the port is in the same place in both versions
  socklen_t length = sizeof address;
  require(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &length) == 0, "read the agent's port");
  return ntohs(address.sin6_port);
}

}  // namespace

Gate::Gate(EventLoop& loop, GateSettings settings) : loop_(loop), settings_(std::move(settings)) {
  card_.key = identity_.public_key;
  card_.addresses = own_addresses(settings_.interface);
  if (card_.addresses.empty()) {
    throw Failure{exit_status::failed, fmt::format("{} has no network address{}{}", host_name(),
                                                   settings_.interface.empty() ? "" : " on ", settings_.interface)};
  }
  card_.addresses.resize(std::min(card_.addresses.size(), settings_.interface.empty() ? Card::most_addresses : 1));
  const char* const any = card_.addresses.back().find(':') == std::string::npos ? "0.0.0.0" : "::";
  listener_ = open_port(settings_, settings_.interface.empty() ? any : card_.addresses[0]);
  card_.port = port_of(listener_);
}

Gate::~Gate() {
  while (!callers_.empty()) dismiss(std::shared_ptr(callers_.front()));
  loop_.forget(listener_.get());
}

void Gate::listen() {
  loop_.watch(listener_.get(), [this] { accept(); });
}

void Gate::accept() {
  ipc::Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket) {
    if (errno != EMFILE) return;
    require(!callers_.empty(), "accept another agent's connection");
    return loop_.forget(listener_.get());
  }
  await<Hello>(socket);
  const std::weak_ptr<Caller> caller = callers_.emplace_back(std::make_shared<Caller>(Caller{std::move(socket)}));
  loop_.watch(callers_.back()->socket.get(), [this, caller] { greet(caller.lock()); });
  loop_.after(settings_.patience, [this, caller] {
    if (const auto late = caller.lock()) dismiss(late);
  });
  if (callers_.size() == most_callers) loop_.forget(listener_.get());
}

void Gate::greet(const std::shared_ptr<Caller>& caller) {
  Hello hello{};
  HelloBack answer{};
  const Reading reading = read_whole(caller->socket, hello);
  if (reading == Reading::early) return;
  const auto keys = reading == Reading::done ? answer_hello(identity_, hello, answer) : std::nullopt;
  if (!keys || !write_whole(caller->socket, answer)) return dismiss(caller);
  loop_.forget(caller->socket.get());
  caller->wire = std::make_shared<Wire>(loop_, std::move(caller->socket), *keys);
  const std::weak_ptr<Caller> weak = caller;
  caller->wire->listen({.heard =
                            [this, weak](const Parcel& parcel) {
                              const std::shared_ptr<Caller> proven = weak.lock();
                              dismiss(proven);
                              proven->wire->listen({});
                              handlers_.dispatch(parcel, proven->wire);
                            },
                        .broken = [this, weak](const std::string&) { dismiss(weak.lock()); },
                        .largest_parcel = largest_first_parcel});
}

void Gate::dismiss(const std::shared_ptr<Caller>& caller) {
  loop_.forget(caller->socket.get());
  callers_.remove(caller);
  listen();
}

}  // namespace weft::launch
