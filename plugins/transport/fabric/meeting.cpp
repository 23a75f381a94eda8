#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "plugins/transport/fabric/lane.hpp"

namespace weft::fabric {
namespace {

// Time for a library to report the transfers of a broken connection, which spares the lane's other sessions.
constexpr ipc::Nanoseconds time_to_cancel = 20 * ipc::millisecond;
// Some 2 s. Counting looks blames no peer for the time in which this process did not run.
constexpr std::uint32_t most_unanswered_looks = 40;

}  // namespace

void Lane::open_endpoint() {
  if (!surroundings_.endpoint) surroundings_.endpoint = network_.make_endpoint(*this, Network::Use::lane);
  if (address_.empty()) address_ = surroundings_.endpoint->open();
}

Endpoint* Lane::endpoint_for_regions() try {
  if (address_.empty()) rouse();
  open_endpoint();
  return surroundings_.endpoint.get();
} catch (const std::runtime_error&) {
  return nullptr;
}

void Lane::shut_endpoint(std::string_view cause) {
  for (const auto& held : peers_) {
    Peer& peer = *held;
    if (!peer.session) continue;
    abort(peer, cause);
    leave(peer);
  }
  if (address_.empty()) return;
  listen_to_endpoint(false);
  surroundings_.endpoint->shut();
  listening_ = false;
  address_.clear();
  finished_.clear();
  for (const auto& held : peers_) {
    const Peer& peer = *held;
    if (peer.session) peer.session->note_shut();
  }
}

void Lane::close() {
  shut_endpoint("its transport was closed");
  surroundings_.endpoint.reset();
}

void Lane::introduce(weft_peer name, std::string_view address) {
  if (address.empty()) return forget(name);
  Peer& peer = find(name);
  const std::optional<Whereabouts> former = std::exchange(peer.introduced, desk_.read_address(address));
  // A session that the peer began may be newer than either address.
  if (!peer.session || !former || former->incarnation != peer.partner.incarnation) return;
  if (peer.introduced && peer.introduced->incarnation == former->incarnation) return;
  peer.partner = {};
  abort(peer, "the peer has moved");
  rouse();
}

// Its place is used again. The random half of a cookie keeps its late messages from the successor.
void Lane::forget(weft_peer name) {
  Peer& peer = find(name);
  peer.waiting.reset();
  disconnect(name);
  peer = {.name = {}, .index = peer.index, .active = peer.active, .watched = peer.watched};
  vacant_.push_back(&peer);
  by_name_.erase(name);
  latest_ = nullptr;
  desk_.forget(name);
}

[[gnu::noinline]] void Lane::dial(Peer& peer) {
  begin(peer, peer.introduced.value_or(Whereabouts{}));
  if (!peer.introduced) abort(peer, "the peer's address is damaged, or of another job");
  greet(peer, Greeting::Kind::hello);
}

// A hello or its answer may be lost like any message.
void Lane::dial_again(Peer& peer) {
  if (++peer.unanswered_looks > most_unanswered_looks) peer.session->fail("the peer gives no answer");
  if (peer.unanswered_looks > 1 && std::has_single_bit(peer.unanswered_looks)) greet(peer, Greeting::Kind::hello);
}

void Lane::begin(Peer& peer, const Whereabouts& partner) {
  peer.session = std::make_unique<Session>(surroundings_, peer.name);
  peer.partner = partner;
  peer.number = ++sessions_;
  peer.cookie = (random_word() | 1) << 32 | peer.index;
  peer.met = peer.left = false;
  try {
    open_endpoint();
  } catch (const std::runtime_error& failure) {
    abort(peer, failure.what());
  }
  greeted_at_ = ipc::now();
  peer.unanswered_looks = 0;
  watch(peer);
}

void Lane::greet(Peer& peer, Greeting::Kind kind, std::uint64_t answered) {
  const bool hello = kind == Greeting::Kind::hello;
  if (peer.partner.desk.empty() || (hello && !peer.session->failure().empty())) return;
  Greeting greeting{
      {.kind = kind, .lane = index_, .session = peer.number, .answered = answered, .cookie = peer.cookie}};
  if (hello) greeting.fields.credits = surroundings_.endpoint->limits().credits;
  greeting.text = hello ? address_ : peer.session->failure();
  desk_.send(peer.name, peer.partner, std::move(greeting));
}

void Lane::take(Greeting greeting) {
  if (greeting.fields.kind == Greeting::Kind::hello) {
    Peer& peer = find(greeting.fields.sender);
    return take_hello(peer, std::move(greeting));
  }
  const auto found = by_name_.find(greeting.fields.sender);
  if (found == by_name_.end()) return;
  Peer& peer = *found->second;
  const std::pair named(greeting.from.incarnation, greeting.fields.session);
  if (greeting.fields.kind == Greeting::Kind::unreachable) {
    if (peer.session && !peer.met && peer.partner.incarnation == named.first) abort(peer, greeting.text);
    return;
  }
  if (peer.waiting && std::pair(peer.waiting->from.incarnation, peer.waiting->fields.session) == named) {
    peer.waiting.reset();
  }
  if (!peer.session || (peer.met ? peer.heard != named : greeting.fields.answered != peer.number)) return;
  peer.partner = {};
  abort(peer, "the peer has ended the connection: " + greeting.text);
}

void Lane::take_hello(Peer& peer, Greeting hello) {
  const Greeting::Fields fields = hello.fields;
  const std::pair named(hello.from.incarnation, fields.session);
  if (named == peer.heard && fields.answered == 0 && peer.met && peer.session) {
    greet(peer, Greeting::Kind::hello, fields.session);
  }
  if (named.first == peer.heard.first && named.second <= peer.heard.second) return;
  // The session that it answers has ended, and the peer has been told.
  if (fields.answered != 0 && (!peer.session || fields.answered != peer.number)) return;
  if (peer.session && (peer.met || peer.partner.incarnation != named.first)) {
    if (peer.met) peer.partner = {};
    abort(peer, "the peer has begun anew");
  }
  if (peer.session && !peer.session->failure().empty()) {
    if (fields.answered == 0) peer.waiting = std::move(hello);
    return;
  }
  if (!peer.session) begin(peer, hello.from);
  if (!peer.introduced) peer.introduced = hello.from;
  peer.heard = named;
  peer.met = true;
  if (!peer.session->failure().empty()) return;
  try {
    Endpoint& endpoint = *surroundings_.endpoint;
    std::unique_ptr<Route> route = endpoint.reach(hello.text);
    route->owner = &peer;
    peer.session->open(std::move(route), fields.cookie,
                       std::min<std::uint64_t>(fields.credits, endpoint.limits().credits));
  } catch (const std::runtime_error& failure) {
    abort(peer, failure.what());
  }
  if (fields.answered == 0) greet(peer, Greeting::Kind::hello, fields.session);
  activate(peer);
}

void Lane::abort(Peer& peer, std::string_view cause) {
  peer.session->fail(cause);
  activate(peer);
}

void Lane::disconnect(weft_peer name) {
  Peer& peer = find(name);
  if (!peer.session) return;
  abort(peer, "its host has given it up");
  peer.unwanted = true;
  if (surroundings_.events == nullptr) try_to_end(peer);
  rouse();
}

void Lane::leave(Peer& peer) {
  if (std::exchange(peer.left, true)) return;
  peer.deadline = ipc::now() + time_to_cancel;
  peer.losses += peer.session->has_lost() ? 1 : 0;
  greet(peer, Greeting::Kind::farewell, peer.met ? peer.heard.second : 0);
  peer.session->leave();
}

bool Lane::try_to_end(Peer& peer) {
  leave(peer);
  if (peer.session->uses_memory()) {
    if (!peer.unwanted && ipc::now() < peer.deadline) return false;
    shut_endpoint("the endpoint was replaced, to cancel a transfer");
  }
  std::erase_if(finished_, [&](const Transfer* transfer) { return transfer->session == peer.session.get(); });
  const std::string cause = peer.session->failure();
  peer.session.reset();
  peer.partner = {};
  weft_transport_events* const events = surroundings_.events;
  if (!std::exchange(peer.unwanted, false)) events->broken(events, peer.name, cause.c_str());
  if (std::optional<Greeting> hello = std::exchange(peer.waiting, std::nullopt)) take_hello(peer, std::move(*hello));
  return true;
}

}  // namespace weft::fabric
