#include "kernel/dynamic/port.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "ipc/long_text.hpp"
#include "ipc/socket.hpp"
#include "kernel/control/job.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/words.hpp"
#include "kernel/diagnosis/witness.hpp"
#include "kernel/dynamic/broker.hpp"
#include "kernel/guest/machine.hpp"
#include "kernel/messaging/frame.hpp"
#include "kernel/recovery/trouble.hpp"

namespace weft {
namespace {

// A name is "weft_MACHINE_ID", and then "_TOKEN_CARD" if the port has a door.
enum Field : std::uint8_t { brand, machine, id, token, card };
constexpr char separator = '_';
// Trouble wakes no descriptor.
constexpr ipc::Nanoseconds look_period = 50 * ipc::millisecond;

class SocketLine final : public LeaderLine {
 public:
  SocketLine(ipc::Descriptor socket, bool hosts) : socket_(std::move(socket)), hosts_(hosts) {}

  bool hosts() const override { return hosts_; }
  Result<> send(std::string_view text) override { return ipc::send_text(socket_.get(), text) ? Result<>() : gone(); }
  Result<std::string> receive() override {
    std::optional<std::string> text = ipc::receive_text(socket_.get());
    if (!text) return gone();
    return std::move(*text);
  }

 private:
  static Error gone() { return fail(MPI_ERR_PORT, "the other side has ended while the connection was being made"); }

  ipc::Descriptor socket_;
  bool hosts_;
};

struct NamedPorts {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<MeetingPort>, std::less<>> ports;
};

NamedPorts& named() {
  static auto& ports = *new NamedPorts;
  return ports;
}

// Kernels lay out their segments and frames alike only within a release.
std::string greeting() { return fmt::format("Weft " WEFT_VERSION " with protocol {}", protocol_revision); }
std::string machine_field() { return fmt::format("{:016x}", this_machine().memory); }
std::string address_of(std::string_view id) { return fmt::format("weft/port/{}", id); }

// False if the deadline passes first.
Result<bool> await(std::span<pollfd> sources, ipc::Nanoseconds deadline, const Trouble* trouble) {
  do {
    if (trouble != nullptr && trouble->any()) return trouble->explain();
    const timespec timeout = ipc::to_timespec(std::clamp<ipc::Nanoseconds>(deadline - ipc::now(), 0, look_period));
    if (ppoll(sources.data(), sources.size(), &timeout, nullptr) > 0) return true;
  } while (ipc::now() < deadline);
  return false;
}

Result<bool> await(int descriptor, short events, ipc::Nanoseconds deadline, const Trouble* trouble) {
  pollfd source{descriptor, events, 0};
  return await({&source, 1}, deadline, trouble);
}

Result<ipc::Descriptor> reach_port(std::string_view name, ipc::Nanoseconds deadline, const Trouble* trouble) {
  const std::vector<std::string_view> fields = split(name, separator);
  if ((fields.size() != id + 1 && fields.size() != card + 1) || fields[brand] != "weft") {
    return fail(MPI_ERR_PORT, "port_name is \"{}\", which MPI_Open_port has not given", name);
  }
  if (fields[machine] == machine_field()) {
    ipc::Connection connection = ipc::connect_to(address_of(fields[id]));
    if (connection.socket) return std::move(connection.socket);
    return fail(MPI_ERR_PORT, "cannot reach the port, which may have been closed: {}", std::strerror(errno));
  }
  if (fields.size() <= card) return fail(MPI_ERR_PORT, "the port is open only to its own user on its own host");
  ipc::Descriptor broker =
      WEFT_TRY(send_broker("dial", std::array{std::string(fields[card]), std::string(fields[token])}, MPI_ERR_PORT));
  if (!WEFT_TRY(await(broker.get(), POLLIN, deadline, trouble))) {
    return fail(MPI_ERR_PORT, "the port's host has not answered in time");
  }
  WEFT_TRY(await_broker(broker.get(), MPI_ERR_PORT));
  return broker;
}

// The program's socket may be nonblocking.
Result<> move_all(int socket, short direction, void* data, std::size_t size) {
  for (auto* at = static_cast<std::byte*>(data); size > 0;) {
    WEFT_TRY(await(socket, direction, ipc::never, nullptr));
    const ssize_t moved = direction == POLLIN ? recv(socket, at, size, 0) : send(socket, at, size, MSG_NOSIGNAL);
    if (moved < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (moved <= 0) {
      return fail(MPI_ERR_ARG, "fd is {}, which is no connected socket: {}", socket,
                  moved == 0 ? "the other end has closed it" : std::strerror(errno));
    }
    at += moved;
    size -= moved;
  }
  return {};
}

}  // namespace

Result<std::shared_ptr<MeetingPort>> MeetingPort::open(Reach reach) {
  std::array<std::uint64_t, 3> random{};
  if (getentropy(random.data(), sizeof random) != 0) {
    return fail(MPI_ERR_PORT, "cannot draw a port's name: {}", std::strerror(errno));
  }
  const std::string id = fmt::format("{:016x}", random[0]);
  auto port = std::make_shared<MeetingPort>();
  port->name_ = fmt::format("weft_{}_{}", machine_field(), id);
  port->listener_ = ipc::listen_at(address_of(id));
  if (!port->listener_) return fail(MPI_ERR_PORT, "cannot open a local socket: {}", std::strerror(errno));
  if (reach == Reach::host) return port;
  // Anybody on this host can see the id, and so it cannot serve as the token.
  const std::string token = fmt::format("{:016x}{:016x}", random[1], random[2]);
  port->door_ = WEFT_TRY(send_broker("door", std::array{address_of(id), token}, MPI_ERR_PORT));
  port->name_ += fmt::format("_{}_{}", token, WEFT_TRY(await_broker(port->door_.get(), MPI_ERR_PORT)));
  return port;
}

OpenedLine MeetingPort::accept(int alarm, const Trouble* trouble) {
  const WaitAtPort waiting;
  while (!closed_) {
    std::array<pollfd, 2> sources{{{listener_.get(), POLLIN, 0}, {alarm, POLLIN, 0}}};
    if (!WEFT_TRY(await(sources, ipc::never, trouble)) || closed_) continue;
    if (sources[0].revents == 0) return {nullptr};
    ipc::Connection caller = ipc::accept_from(listener_.get());
    if (!caller.socket && (errno == EMFILE || errno == ENFILE)) {
      return fail(MPI_ERR_PORT, "cannot accept a connection: {}. Check ulimit -n", std::strerror(errno));
    }
    // A caller that has lost patience, or is of another release, does not answer.
    auto line = std::make_unique<SocketLine>(std::move(caller.socket), true);
    if (line->send(greeting()) && line->receive()) return {std::move(line)};
  }
  return fail(MPI_ERR_PORT, "the port has been closed");
}

void MeetingPort::close() {
  closed_ = true;
  // Closing alone would do nothing while a forked child holds a copy.
  shutdown(listener_.get(), SHUT_RDWR);
  shutdown(door_.get(), SHUT_RDWR);
}

MeetingPort::Reach usual_reach() {
  return settings().network_ports ? MeetingPort::Reach::network : MeetingPort::Reach::host;
}

OpenedLine connect_to_port(std::string_view name, ipc::Nanoseconds patience, const Trouble* trouble) {
  const WaitAtPort waiting;
  const ipc::Nanoseconds deadline = ipc::after(patience);
  ipc::Descriptor socket = WEFT_TRY(reach_port(name, deadline, trouble));
  if (!WEFT_TRY(await(socket.get(), POLLIN, deadline, trouble))) {
    return fail(MPI_ERR_PORT, "nobody has accepted at the port within {} ms. The hint \"timeout\" allows more",
                patience / ipc::millisecond);
  }
  auto line = std::make_unique<SocketLine>(std::move(socket), false);
  Result<std::string> heard = line->receive();
  if (!heard) return fail(MPI_ERR_PORT, "the port has been closed");
  if (*heard != greeting()) return fail(MPI_ERR_PORT, "the port belongs to {}, but this is {}", *heard, greeting());
  WEFT_TRY(line->send(greeting()));
  return {std::move(line)};
}

Result<std::string> open_named_port() {
  const std::shared_ptr<MeetingPort> port = WEFT_TRY(MeetingPort::open(usual_reach()));
  const std::lock_guard lock(named().mutex);
  named().ports[port->name()] = port;
  return port->name();
}

Result<std::shared_ptr<MeetingPort>> find_named_port(std::string_view name) {
  const std::lock_guard lock(named().mutex);
  // An ABI with shorter names drops some of the addresses at the end.
  const auto found = named().ports.lower_bound(name);
  if (found != named().ports.end() && (found->first + ',').starts_with(std::string(name) + ',')) return found->second;
  return fail(MPI_ERR_PORT, "port_name is \"{}\", which is no port that this process has open", name);
}

Result<> close_named_port(std::string_view name) {
  const std::shared_ptr<MeetingPort> port = WEFT_TRY(find_named_port(name));
  port->close();
  const std::lock_guard lock(named().mutex);
  named().ports.erase(port->name());
  return {};
}

void close_named_ports() {
  const std::lock_guard lock(named().mutex);
  for (const auto& [name, port] : std::exchange(named().ports, {})) port->close();
}

OpenedLine meet_through(int socket) {
  if (socket < 0) return fail(MPI_ERR_ARG, "fd is {}, but must not be negative", socket);
  struct Greeting {
    ProcessName name;
    std::uint64_t machine;
  };
  Greeting own{};
  Greeting other{};
  own.name = joined_job()->self;
  own.machine = this_machine().memory;
  WEFT_TRY(move_all(socket, POLLOUT, &own, sizeof own));
  WEFT_TRY(move_all(socket, POLLIN, &other, sizeof other));

  std::array<char, MPI_MAX_PORT_NAME> name{};
  if (other.name < own.name) {
    WEFT_TRY(move_all(socket, POLLIN, name.data(), name.size() - 1));
    if (name[0] == '\0') return fail(MPI_ERR_PORT, "the other process could not open a port");
    return connect_to_port(name.data());
  }
  if (other.name == own.name) return fail(MPI_ERR_ARG, "fd is {}, which leads back to this process", socket);
  auto port = MeetingPort::open(other.machine == own.machine ? MeetingPort::Reach::host : usual_reach());
  if (port) (*port)->name().copy(name.data(), name.size() - 1);
  WEFT_TRY(move_all(socket, POLLOUT, name.data(), name.size() - 1));
  // The other side writes nothing until it has met this one, so the socket can only tell that it has given up.
  std::unique_ptr<LeaderLine> line = WEFT_TRY(WEFT_TRY(std::move(port))->accept(socket));
  if (!line) return fail(MPI_ERR_PORT, "the other process has not come to the port");
  return line;
}

}  // namespace weft
