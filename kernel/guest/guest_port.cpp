#include "kernel/guest/guest_port.hpp"

#include <sys/epoll.h>

#include <algorithm>

namespace weft {

bool GuestPort::add(Port& port) {
  if (!descriptors_) descriptors_ = ipc::above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
  epoll_event event{EPOLLIN, {}};
  if (!descriptors_) return false;
  if (port.descriptor() >= 0 && epoll_ctl(descriptor(), EPOLL_CTL_ADD, port.descriptor(), &event) != 0) return false;
  ports_.push_back(&port);
  return true;
}

void GuestPort::remove(Port& port) {
  if (std::erase(ports_, &port) > 0) epoll_ctl(descriptor(), EPOLL_CTL_DEL, port.descriptor(), nullptr);
}

bool GuestPort::route(Guest& guest, Port& port, std::string_view address) {
  aliases_[guest.name] = guest.alias;
  Route& route = routes_[guest.alias];
  const bool moved = route.port != nullptr && (route.port != &port || route.address != address);
  route = {&guest, &port, std::string(address)};
  return moved;
}

void GuestPort::forget(const Guest& guest) {
  for (Port* port : ports_) port->introduce(guest.name, {});
  routes_.erase(guest.alias);
  aliases_.erase(guest.name);
}

void GuestPort::introduce(ProcessName alias, std::string_view /*address*/) {
  const Route& route = routes_.at(alias.rank);
  route.port->introduce(route.guest->name, route.address);
}

weft_outcome GuestPort::post(ProcessName alias, const weft_frame& frame) {
  const Route& route = routes_.at(alias.rank);
  return route.port->post(route.guest->name, frame);
}

void GuestPort::disconnect(ProcessName alias) {
  for (Port* port : ports_) port->disconnect(guest(alias.rank).name);
}

int GuestPort::poll(PortEvents& events) {
  events_ = &events;
  int moved = 0;
  for (Port* port : ports_) {
    polled_ = port;
    moved |= port->poll(*this);
  }
  return moved;
}

ipc::Nanoseconds GuestPort::arm() {
  ipc::Nanoseconds wait = WEFT_NO_DEADLINE;
  for (Port* port : ports_) wait = std::min(wait, arm_to_wait(*port));
  return wait;
}

ProcessName GuestPort::alias_of(ProcessName peer) const {
  const auto found = aliases_.find(peer);
  return {job_, found != aliases_.end() ? found->second : no_process};
}

weft_landing GuestPort::arrived(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) {
  const ProcessName alias = alias_of(peer);
  // Dropping the frame in silence would leave a gap in the stream, should the two meet again.
  if (alias.rank == no_process) polled_->disconnect(peer);
  return events_->arrived(alias, head, payload_size);
}

void GuestPort::landed(ProcessName peer, std::uint64_t token) { events_->landed(alias_of(peer), token); }

void GuestPort::sent(ProcessName peer, std::uint64_t token) { events_->sent(alias_of(peer), token); }

// The link takes back all its payloads, so no other circle may keep one.
void GuestPort::broken(ProcessName peer, std::string_view cause) {
  for (Port* port : ports_) {
    if (port != polled_) port->disconnect(peer);
  }
  events_->broken(alias_of(peer), cause);
}

bool GuestPort::has_place(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) {
  return events_->has_place(alias_of(peer), head, payload_size);
}

}  // namespace weft
