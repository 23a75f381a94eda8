#include "plugins/transport/fabric/lane.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace weft::fabric {
namespace {

using ipc::microsecond;
using ipc::millisecond;
using ipc::Nanoseconds;

constexpr std::uint32_t polls_per_clock = 32;
// A look at the desk takes a few system calls. A lane that sleeps is woken for it instead.
constexpr Nanoseconds desk_period = millisecond;
// After a hello the desk is served without pause for this long, which is about what a new connection takes.
constexpr Nanoseconds time_to_meet = 20 * millisecond;
constexpr Nanoseconds look_period = 50 * millisecond;
// Half a second of answered probes. It doubles with each loss, so that a network that is only slow gets its time.
constexpr std::uint32_t least_patience = 10;
constexpr std::uint32_t most_doublings = 6;
// For a library that cannot wake a sleeper: the wait grows with the silence, up to one for a lane in use and another
// for the desk alone.
constexpr Nanoseconds shortest_blind_wait = 20 * microsecond;
constexpr Nanoseconds longest_blind_wait = millisecond;
constexpr Nanoseconds blind_desk_period = 4 * millisecond;

bool watch_descriptor(int epoll, int operation, int descriptor) {
  epoll_event event{.events = EPOLLIN};
  return descriptor < 0 || epoll_ctl(epoll, operation, descriptor, &event) == 0;
}

}  // namespace

Lane::Lane(Network& network, Desk& desk, std::uint32_t index)
    : network_(network), desk_(desk), index_(index), epoll_(ipc::above_standard_streams(epoll_create1(EPOLL_CLOEXEC))) {
  if (!epoll_ || !watch_descriptor(epoll_.get(), EPOLL_CTL_ADD, desk.bell(index)) ||
      !watch_descriptor(epoll_.get(), EPOLL_CTL_ADD, desk.descriptor())) {
    throw std::system_error(errno, std::generic_category(), "cannot make an epoll set");
  }
}

[[gnu::noinline]] Peer& Lane::look_up(weft_peer name) {
  Peer*& found = by_name_[name];
  if (found == nullptr && !vacant_.empty()) {
    found = vacant_.back();
    found->name = name;
    vacant_.pop_back();
  }
  if (found == nullptr) {
    found = peers_.emplace_back(std::make_unique<Peer>(name, static_cast<std::uint32_t>(peers_.size()))).get();
  }
  return *(latest_ = found);
}

template <class Use>
weft_outcome Lane::use_session(weft_peer name, Use use) {
  Peer& peer = find(name);
  if (!peer.session) dial(peer);
  const weft_outcome outcome = peer.session->is_open() ? use(*peer.session) : WEFT_RETRY;
  if (peer.session->has_output()) activate(peer);
  watch(peer);
  rouse();
  return outcome;
}

weft_outcome Lane::post(weft_peer name, const weft_frame& frame) {
  return use_session(name, [&](Session& session) { return session.post(frame); });
}

weft_outcome Lane::access(weft_peer name, const Access& access) {
  return use_session(name, [&](Session& session) { return session.access(access); });
}

void Lane::activate(Peer& peer) {
  if (!std::exchange(peer.active, true)) active_.push_back(&peer);
}

void Lane::watch(Peer& peer) {
  if (std::exchange(peer.watched, true)) return;
  if (watched_.empty()) look_at_ = ipc::now() + look_period;
  watched_.push_back(&peer);
}

[[gnu::flatten, gnu::hot]] void Lane::receive(ByteSpan message, const Cargo& given) {
  // A payload that has just landed need not hold this message back.
  if (!finished_.empty()) conclude_finished();
  Prefix prefix{};
  if (message.size() >= sizeof prefix) std::memcpy(&prefix, message.data(), sizeof prefix);
  const auto index = static_cast<std::uint32_t>(prefix.cookie);
  Peer* const peer = index < peers_.size() ? peers_[index].get() : nullptr;
  if (peer == nullptr || !peer->session || peer->cookie != prefix.cookie) [[unlikely]] {
    return receive_any(nullptr, prefix, {}, given);
  }
  const ByteSpan body = message.subspan(sizeof prefix);
  if (given.size != 0 || !peer->session->receive_head(prefix, body)) receive_any(peer, prefix, body, given);
  if (peer->session->has_output() || !peer->session->failure().empty()) activate(*peer);
}

[[gnu::noinline, gnu::flatten]] void Lane::receive_any(Peer* peer, const Prefix& prefix, ByteSpan body,
                                                       const Cargo& given) {
  const Cargo tagged{.size = prefix.payload_size, .tag = tag_of(prefix)};
  const Cargo& cargo = prefix.kind == Prefix::Kind::escort && given.size == 0 ? tagged : given;
  if (peer != nullptr) return peer->session->receive(prefix, body, cargo);
  if (cargo.is_elsewhere()) surroundings_.endpoint->refuse(cargo);
}

void Lane::finish(Transfer& transfer, const char* failure) {
  transfer.session->release(failure);
  finished_.push_back(&transfer);
}

void Lane::fail(Route& route, const char* cause) { abort(*static_cast<Peer*>(route.owner), cause); }

[[gnu::noinline]] void Lane::conclude_finished() {
  while (!finished_.empty()) {
    Transfer& transfer = *finished_.front();
    finished_.pop_front();
    Session& session = *transfer.session;
    session.conclude(transfer);
    if (session.has_output() || !session.failure().empty()) activate(find(session.peer()));
  }
}

bool Lane::poll(weft_transport_events& events) {
  surroundings_.events = &events;
  surroundings_.starved = false;
  // Not told by `armed_`, which a post that is refused again and again clears before each poll.
  const bool woken = polls_ == 0;
  rouse();
  bool moved = !address_.empty() && surroundings_.endpoint->poll() != 0;
  if (!finished_.empty()) {
    conclude_finished();
    moved = true;
  }
  if (++polls_ % polls_per_clock == 0 || (woken && !moved)) keep_time();
  if (desk_.has_mail(index_)) {
    take_mail();
    moved = true;
  }
  if (!active_.empty()) moved |= advance_active();
  surroundings_.events = nullptr;
  moved_ |= moved;
  return moved;
}

[[gnu::noinline]] void Lane::take_mail() {
  for (Greeting& greeting : desk_.collect(index_)) take(std::move(greeting));
}

[[gnu::noinline]] bool Lane::advance_active() {
  bool moved = false;
  // An event may disconnect a peer whose turn has passed, and its memory must be let go within this poll.
  do {
    std::swap(active_, advancing_);
    for (Peer* peer : advancing_) {
      peer->active = false;
      if (peer->session) moved |= peer->session->failure().empty() ? peer->session->advance() : try_to_end(*peer);
      if (peer->session && (peer->session->has_output() || !peer->session->failure().empty())) activate(*peer);
    }
    advancing_.clear();
  } while (std::ranges::any_of(active_, &Peer::unwanted));
  return moved;
}

[[gnu::noinline]] void Lane::keep_time() {
  // While a descriptor is in the set, every packet costs the system more.
  if (polls_ > polls_per_clock) listen_to_endpoint(false);
  const Nanoseconds now = ipc::now();
  if (now >= serve_at_ || now - greeted_at_ < time_to_meet) serve_at_ = now + std::min(desk_.serve(), desk_period);
  if (now < look_at_) return;
  look_at_ = now + look_period;
  std::erase_if(watched_, [&](Peer* peer) {
    if (peer->session && peer->session->is_open()) {
      peer->watched = peer->session->watch(least_patience << std::min(peer->losses, most_doublings));
    } else if (peer->session) {
      dial_again(*peer);
    } else {
      peer->watched = false;
    }
    activate(*peer);
    return !peer->watched;
  });
}

// What another thread does while one sleeps on the lane may disarm the library, or need an earlier look.
void Lane::rouse() {
  if (std::exchange(armed_, false)) eventfd_write(desk_.bell(index_), 1);
}

void Lane::listen_to_endpoint(bool listen) {
  if (listening_ == listen || address_.empty()) return;
  if (watch_descriptor(epoll_.get(), listen ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, surroundings_.endpoint->descriptor())) {
    listening_ = listen;
  }
}

Nanoseconds Lane::arm() {
  eventfd_t rings = 0;
  eventfd_read(desk_.bell(index_), &rings);
  armed_ = true;
  polls_ = 0;
  Nanoseconds wait = desk_.serve();
  if (desk_.has_mail(index_) || !finished_.empty()) return 0;
  if (!address_.empty()) wait = std::min(wait, surroundings_.endpoint->arm());
  listen_to_endpoint(true);

  const Nanoseconds now = ipc::now();
  if (std::exchange(moved_, false)) moved_at_ = now;
  if (desk_.descriptor() < 0 || (!address_.empty() && !listening_)) wait = std::min(wait, blind_wait(now));
  if (!watched_.empty()) wait = std::clamp<Nanoseconds>(look_at_ - now, 0, wait);
  const auto is_ending = [](const Peer* peer) { return peer->session && !peer->session->failure().empty(); };
  return surroundings_.starved || std::ranges::any_of(active_, is_ending) ? std::min(wait, retry_period) : wait;
}

Nanoseconds Lane::blind_wait(Nanoseconds now) const {
  const Nanoseconds period = address_.empty() ? blind_desk_period : longest_blind_wait;
  // All lanes that are idle wake together.
  return std::min(std::max((now - std::max(moved_at_, greeted_at_)) / 4, shortest_blind_wait), period - now % period);
}

}  // namespace weft::fabric
