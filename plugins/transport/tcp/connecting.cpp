// How a Lane makes and ends its connections.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "plugins/transport/tcp/lane.hpp"
#include "plugins/transport/tcp/sockets.hpp"
#include "plugins/transport/tcp/system_calls.hpp"

namespace weft::tcp {
namespace {

constexpr ipc::Nanoseconds handshake_timeout = 2 * ipc::second;
constexpr int accepts_per_poll = 32;
constexpr ipc::Nanoseconds pause_after_failed_accept = 50 * ipc::millisecond;

// Beyond this many callers that have proved nothing, the oldest is dropped, so a flood cannot use up the descriptors.
// It grows with the limit, as does the number of true peers that may call at once.
std::size_t most_strangers() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::max<std::size_t>(files.rlim_cur / 16, 1);
}

std::string explain(int error) {
  const char* const hint = error == ECONNREFUSED ? " (the rank has ended, or another host has that address)"
                           : error == EMFILE     ? " (raise ulimit -n)"
                           : error == EHOSTUNREACH || error == ENETUNREACH ? " (no route, or a firewall)"
                                                                           : "";
  return std::string(strerrordesc_np(error)) + hint;
}

std::string describe(const Peer& peer) {
  const std::optional<Address> address = Address::decode(peer.address);
  return fmt::format("rank {}{}", peer.name.rank, address ? " on " + address->host : "");
}

}  // namespace

void Lane::introduce(weft_peer name, std::string_view address) {
  if (address.empty()) return forget(name);
  Peer& peer = find(name);
  if (peer.address == address) return;
  peer.address = address;
  if (peer.dial == nullptr) return;
  close(peer.dial);
  dial(peer);
}

void Lane::disconnect(weft_peer name) {
  Peer& peer = find(name);
  close_all(peer);
  peer.failure.clear();
}

void Lane::forget(weft_peer name) {
  Peer& peer = find(name);
  close_all(peer);
  std::erase(failed_, &peer);
  latest_ = nullptr;
  peers_.erase(name);
}

void Lane::dial(Peer& peer) {
  peer.attempts = 0;
  peer.silent.reset();
  peer.patient = false;
  peer.failed_attempts.clear();
  redial(peer, {});
}

// Goes on to the peer's next IP, after the latest attempt, if any, has failed for `reason`.
void Lane::redial(Peer& peer, std::string_view reason) {
  const std::optional<Address> address = Address::decode(peer.address);
  if (!address || address->ports.size() <= identity_.lane) {
    return fail(peer, fmt::format("{} has no address for rank {} that this version of tcp can read", own_.host,
                                  peer.name.rank));
  }
  const std::vector<Ip> ips = dialling_order(address->ips, own_.ips);
  const auto attempted = [&](std::size_t attempt) { return ips[(peer.first_choice + attempt) % ips.size()]; };
  const std::uint16_t port = address->ports[identity_.lane];
  if (peer.attempts > 0) peer.failed_attempts += fmt::format(" {}: {}.", attempted(peer.attempts - 1).text(), reason);
  if (peer.attempts == ips.size() && peer.silent && !std::exchange(peer.patient, true)) peer.attempts = *peer.silent;
  if (peer.attempts == ips.size()) {
    return fail(peer,
                fmt::format("{} cannot reach {} at TCP port {}.{} tcp_include and tcp_exclude choose the networks",
                            own_.host, describe(peer), port, peer.failed_attempts));
  }
  ipc::Descriptor socket = begin_connecting(attempted(peer.attempts++), port);
  if (!socket) return redial(peer, explain(errno));
  // Where connecting takes no time, the greeting need not wait for a poll.
  Handshake handshake(identity_, peer.name);
  if (send_bytes(socket.get(), handshake.outgoing(), sizeof(Greeting)) > 0) {
    handshake.sent();
  } else if (errno != EAGAIN) {
    return redial(peer, explain(errno));
  }
  peer.dial = &add(std::move(socket), handshake);
  peer.dial->peer = &peer;
}

bool Lane::accept() {
  // The listener tells of each caller once, so whatever is left waiting here needs a time.
  for (int accepted = 0; accepted < accepts_per_poll; ++accepted) {
    ipc::Descriptor socket = accept_from(listener_.get());
    if (!socket && errno == ECONNABORTED) continue;
    if (!socket) {
      accept_at_ = errno == EAGAIN ? WEFT_NO_DEADLINE : now_ + pause_after_failed_accept;
      if (errno != EAGAIN && !std::exchange(warned_, true)) {
        host_.warn(&host_, fmt::format("{} cannot accept a connection: {}", own_.host, explain(errno)).c_str());
      }
      rouse();
      return accepted > 0;
    }
    if (std::ranges::count(own_.ips, local_ip(socket.get())) == 0) continue;
    ++strangers_;
    greet(add(std::move(socket), Handshake(identity_)));
    if (strangers_ > most_strangers()) {
      close(&*std::ranges::find_if(greeting_, &Handshake::anonymous, &Connection::handshake));
    }
  }
  return true;
}

Connection& Lane::add(ipc::Descriptor socket, const Handshake& handshake) {
  Connection& connection = greeting_.emplace_back(Connection{std::move(socket), handshake});
  connection.position = std::prev(greeting_.end());
  connection.deadline = ipc::now() + handshake_timeout;
  cold_busy_at_ = ipc::now();
  watch(connection);
  rouse();
  return connection;
}

// Takes the handshake as far as it goes, and says whether it moved.
bool Lane::greet(Connection& connection) {
  Handshake& handshake = connection.handshake;
  bool moved = false;
  for (; !handshake.done(); moved = true) {
    const Greeting* const greeting = handshake.outgoing();
    const ssize_t count = greeting != nullptr ? send_bytes(connection.socket.get(), greeting, sizeof *greeting)
                                              : receive_bytes(connection.socket.get(), handshake.room());
    if (count < 0 && errno == EAGAIN) {
      watch(connection);
      return moved;
    }
    std::string reason;
    if (count == 0 || (count < 0 && errno == ECONNRESET)) {
      reason = "the handshake was refused (another host or job has that address)";
    } else if (count < 0) {
      reason = explain(errno);
    } else if (greeting != nullptr) {
      if (count != sizeof *greeting) reason = "the socket has no room for a greeting";
      handshake.sent();
    } else {
      strangers_ -= handshake.anonymous();
      if (const char* objection = handshake.received(count)) reason = objection;
      strangers_ += handshake.anonymous();
    }
    if (!reason.empty()) {
      refuse(connection, reason);
      return true;
    }
  }
  establish(connection);
  return true;
}

void Lane::expire(Connection& connection) {
  // It may be this side that was away. Then the handshake gets its time anew, which a stranger's never does.
  const bool moved = greet(connection);
  if (connection.stage != Connection::Stage::greeting) return;
  // No agent can say that a process of another job is only stopped, but its system has taken the call.
  Peer* const peer = connection.peer;
  const bool awaits = connection.handshake.awaits_answer();
  const bool seems_stopped = awaits && peer != nullptr && peer->name.job != identity_.self.job;
  if ((moved && awaits) || (seems_stopped && peer->patient)) {
    connection.deadline = ipc::now() + handshake_timeout;
    greeting_.splice(greeting_.end(), greeting_, connection.position);
  } else {
    if (seems_stopped && !peer->silent) peer->silent = peer->attempts - 1;
    refuse(connection, "no answer within 2 s (a firewall may drop the packets, or the rank is stopped)");
  }
}

void Lane::refuse(Connection& connection, std::string_view reason) {
  close(&connection);
  if (connection.peer != nullptr) redial(*connection.peer, reason);
}

void Lane::establish(Connection& connection) {
  Peer& peer = find(connection.handshake.peer());
  if (connection.handshake.dialling()) {
    peer.first_choice += peer.attempts - 1;
    peer.dial = nullptr;
  }
  // A dial of ours that has not ended has not yet counted for the peer either.
  close(peer.dial);
  if (peer.surplus != nullptr || (peer.main != nullptr && !peer.main->handshake.dialling())) {
    lose(peer, "the other end made a new one");
  }
  open_.splice(open_.end(), greeting_, connection.position);
  connection.stage = Connection::Stage::open;
  connection.peer = &peer;
  peer.surplus = std::exchange(peer.main, &connection);
  if (peer.surplus != nullptr && identity_.self < peer.name) {
    std::swap(peer.main, peer.surplus);
  } else if (peer.surplus != nullptr) {
    peer.surplus->owes_farewell = true;
    watch(*peer.surplus);
  }
  watch(connection);
}

void Lane::take_farewell(Connection& connection) {
  Peer& peer = *connection.peer;
  const bool is_echo = connection.handshake.dialling();
  if (&connection != peer.surplus || connection.owes_farewell || !connection.writer.idle() ||
      !connection.lent.empty()) {
    return lose(peer, "the other end gave it up");
  }
  if (is_echo || write(connection, Prefix::Kind::farewell)) close(&connection);
}

void Lane::close(Connection* connection) {
  if (connection == nullptr) return;
  strangers_ -= connection->handshake.anonymous();
  closed_.splice(closed_.end(), connection->stage == Connection::Stage::open ? open_ : greeting_, connection->position);
  connection->stage = Connection::Stage::closed;
  connection->reader.stop();
  cool(*connection);
  lender_.forget(connection->socket.get());
  hang_up(connection->socket);
  if (Peer* const peer = connection->peer) {
    for (Connection** role : {&peer->main, &peer->surplus, &peer->dial}) {
      if (*role == connection) *role = nullptr;
    }
  }
}

void Lane::close_all(Peer& peer) {
  for (Connection* connection : {peer.main, peer.surplus, peer.dial}) close(connection);
}

void Lane::lose(Peer& peer, std::string_view reason) {
  fail(peer, fmt::format("the TCP connection between {} and {} broke: {}", own_.host, describe(peer), reason));
}

void Lane::fail(Peer& peer, std::string cause) {
  close_all(peer);
  peer.failure = std::move(cause);
  failed_.push_back(&peer);
  rouse();
}

bool Lane::report_failures(weft_transport_events& events) {
  for (Peer* peer : std::exchange(failed_, {})) {
    const std::string cause = std::exchange(peer->failure, {});
    if (!cause.empty()) events.broken(&events, peer->name, cause.c_str());
  }
  return true;
}

}  // namespace weft::tcp
