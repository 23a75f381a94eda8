#include "kernel/messaging/lane.hpp"

#include "kernel/control/settings.hpp"
#include "kernel/guest/guest_lane.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {

Lane::Lane(const Node& node, int index)
    : node(node),
      own(node.own()),
      inbox(node.inbox(node.self(), index)),
      index(index),
      topic(1 << index),
      credit(node),
      payloads(settings().unexpected_limit) {
  if (node.job().spans_nodes()) remote = std::make_unique<RemoteLane>(*this);
}

Lane::~Lane() = default;

Request* Lane::send(const Buffer& from, ProcessName to, Envelope envelope) {
  Channel& peer = channel(to);
  if (send_at_once(peer, from, envelope)) return nullptr;
  Request& request = make_send(*this, peer, from, envelope, SendMode::standard);
  request.parent = parent;
  if (parent != nullptr) ++parent->children;
  start_send(*this, request);
  if (!request.done() || request.failed()) return &request;
  release(request);
  return nullptr;
}

Request& Lane::receive(const Buffer& into, Envelope pattern) {
  Request& request = make_receive(*this, into);
  request.parent = parent;
  if (parent != nullptr) ++parent->children;
  start_receive(*this, request, pattern);
  return request;
}

Channel& Lane::open_channel(LocalRank peer) {
  if (!node.holds(peer)) return remote->channel(peer).channel();
  seat_neighbours();
  auto& channel = channels[static_cast<std::size_t>(peer)];
  channel = std::make_unique<Channel>(node, peer, index);
  return *channel;
}

Channel& Lane::open_channel(ProcessName peer) {
  return peer.job == node.job().self.job ? open_channel(node.local_rank(peer.rank)) : guests->channel(peer);
}

void Lane::seat_neighbours() {
  if (neighbours == 0) channels.resize(neighbours = node.size());
}

Channel& Lane::add_guest_channel(std::unique_ptr<Channel> channel) {
  seat_neighbours();
  return *channels.emplace_back(std::move(channel));
}

void Lane::remove_guest_channel(const Channel& channel) {
  std::erase_if(channels, [&](const auto& held) { return held.get() == &channel; });
}

void Lane::complete_dependent(Request& request) {
  Request* dependent = std::exchange(request.parent, nullptr);
  if (request.flags.detached) return discard(*this, request);
  request.set_done(true);
  if (dependent->flags.kind == Request::Kind::receive) return hand_over(*this, *request.message, *dependent);
  --dependent->children;
  if (dependent->stage == Request::Stage::waiting) schedule(*dependent);
}

void Lane::schedule(Channel& channel) {
  if (std::exchange(channel.busy, true)) return;
  busy.push_back(&channel);
  watch();
}

void Lane::schedule(Request& operation) {
  operation.stage = Request::Stage::runnable;
  runnable.push(operation);
}

bool Lane::has_work() const {
  const auto awaits_answer = [](const auto& channel) { return channel && channel->unanswered > 0; };
  return !busy.empty() || operations > 0 || std::ranges::any_of(channels, awaits_answer);
}

void Lane::begin_watch() {
  watched = true;
  node.knock(node.self());
}

}  // namespace weft
