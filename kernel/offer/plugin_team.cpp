#include "kernel/offer/plugin_team.hpp"

#include "kernel/guest/guest_book.hpp"
#include "kernel/hook/messages.hpp"
#include "kernel/messaging/point_to_point.hpp"

namespace weft {
namespace {

const std::int32_t* nodes_of(const Group& group) {
  const NodeMap* map = memory_map_of(group);
  return map != nullptr ? map->listed().data() : nullptr;
}

}  // namespace

PluginTeam::PluginTeam(const ContextBlock& contexts, Communicator& parent)
    : Endpoint(contexts.own(), parent.rank(), &parent.group()),
      weft_team{number(parent.rank()), parent.size(), nodes_of(parent.group()), number(contexts.own())},
      group_(&parent.group()),
      team_(*this, contexts.edition) {
  hide_messages_of(context());
}

void PluginTeam::post(const Buffer& from, Rank to, Tag tag) {
  drop_sent_copies();
  const ProcessName peer = peers().member(to);
  if (send_at_once(lane().channel(peer), from, envelope_of(*this, tag))) return;
  Copy& copy = copies_.emplace_back(Copy{std::make_unique_for_overwrite<std::byte[]>(from.size())});
  from.pack(0, copy.bytes.get(), from.size());
  // The task that posts may end before the send does.
  Request* task = std::exchange(lane().parent, nullptr);
  copy.send = lane().send(Buffer(copy.bytes.get(), from.size()), peer, envelope_of(*this, tag));
  lane().parent = task;
  if (copy.send == nullptr) copies_.pop_back();
}

bool PluginTeam::drop_sent_copies() {
  while (!copies_.empty() && reap(lane(), copies_.front().send)) copies_.pop_front();
  return copies_.empty();
}

void PluginTeam::close() {
  wait_until(lane().topic, [&] {
    const std::lock_guard lock(lane());
    return drop_sent_copies();
  });
  forget_hidden(context());
  Endpoint::close();
}

}  // namespace weft
