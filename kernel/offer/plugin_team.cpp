#include "kernel/offer/plugin_team.hpp"

#include "kernel/guest/guest_book.hpp"
#include "kernel/hook/messages.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/recovery/notices.hpp"

namespace weft {
namespace {

const std::int32_t* nodes_of(const Group& group) {
  const NodeMap* map = memory_map_of(group);
  return map != nullptr ? map->listed().data() : nullptr;
}

}  // namespace

PluginTeam::PluginTeam(const ContextBlock& contexts, Communicator& parent, Ties ties)
    : Endpoint(contexts.own(), parent.rank(), &parent.group()),
      weft_team{number(parent.rank()), parent.size(), nodes_of(parent.group()), number(contexts.own())},
      group_(&parent.group()),
      team_(*this, contexts.edition) {
  hide_messages_of(context());
  if (ties == Ties::loose) return;
  trouble.indivisible = true;
  // Ranks that have heard of the parent's revocation may never come.
  trouble.sponsor = parent.context();
  team_.rename();
}

void PluginTeam::finish_opening() {
  trouble.sponsor = Context{};
  // An assessment that has read the sponsor is over after this.
  team_.rename();
  // Others may have finished opening before they heard.
  if (trouble.revoked) revoke(team_);
}

std::vector<Request*> PluginTeam::transfers() {
  std::vector<Request*> found;
  lane().requests.for_each([&](Request& request) {
    const bool moves = request.flags.kind == Request::Kind::send || request.flags.kind == Request::Kind::receive;
    const bool is_own = moves && request.message == nullptr && request.envelope.context == context();
    if (is_own) found.push_back(&request);
  });
  return found;
}

bool PluginTeam::is_still() {
  sweep_trouble_if_due(lane());
  if (lane().remote && !lane().remote->board().remote_access().idle()) return false;
  return std::ranges::all_of(transfers(), &Request::done);
}

Result<> PluginTeam::wind_up() {
  wait_until(lane().topic, [&] {
    const std::lock_guard lock(lane());
    return is_still() && tasks == 0;
  });
  return trouble.explain();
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
  if (!check_intact()) {
    // The plugin has had no occasion to reap them.
    const std::lock_guard lock(lane());
    for (Request* transfer : transfers()) lane().release(*transfer);
  }
  Endpoint::close();
}

}  // namespace weft
