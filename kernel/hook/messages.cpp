#include "kernel/hook/messages.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "kernel/communicator/context_block.hpp"
#include "kernel/control/job.hpp"
#include "kernel/hook/hooks.hpp"
#include "kernel/messaging/active_port.hpp"
#include "kernel/messaging/channel.hpp"
#include "kernel/messaging/message.hpp"
#include "kernel/partitioned/stream.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {
namespace {

using EnvelopeKey = std::tuple<Context, Rank, Tag>;

EnvelopeKey key_of(Envelope envelope) { return {envelope.context, envelope.source, envelope.tag}; }

// Under its lane's lock.
struct LaneLedger {
  struct Counts {
    std::uint64_t sent = 0;
    std::uint64_t arrived = 0;
  };
  struct Early {
    std::uint64_t id;
    Handle sender;
  };

  std::map<int, Counts> peers;
  std::multimap<EnvelopeKey, Early> kept;  // those of one envelope are matched oldest first
};

struct Ledger {
  Observer observer;
  std::array<LaneLedger, lane_count> lanes;
  std::mutex mutex;  // for `hidden`; taken after any lane
  std::multiset<Context> hidden{collective_twin(notes_context)};
};

constinit Ledger* ledger = nullptr;

// The finalizer of SplitMix64.
std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::uint64_t id_of(int from, int to, Context context, std::uint64_t serial) {
  const std::uint64_t pair = static_cast<std::uint64_t>(from) << 32 | static_cast<std::uint64_t>(to);
  const std::uint64_t origin = mix(static_cast<std::uint64_t>(joined_job()->self.job) ^ pair);
  return std::max<std::uint64_t>(mix(origin + serial * lane_count + lane_of(context)), 1);
}

LaneLedger& ledger_of(Envelope envelope) { return ledger->lanes[lane_of(envelope.context)]; }

void tell(void (*weft_hook_calls::*point)(const weft_hook_message*), std::uint64_t id, int peer, Envelope envelope,
          Bytes size) {
  const Context twin = collective_twin(envelope.context);
  if (const std::lock_guard lock(ledger->mutex); ledger->hidden.contains(twin)) return;
  const bool of_program = twin != envelope.context;
  const bool partitioned = number(envelope.source) >= static_cast<int>(Strand::pairing);
  const weft_hook_message message{.id = id,
                                  .time = ipc::now(),
                                  .bytes = size,
                                  .peer = peer,
                                  .tag = of_program ? number(envelope.tag) : -1,
                                  .traffic = of_program || partitioned ? WEFT_POINT_TO_POINT : WEFT_PART_OF_COLLECTIVE};
  tell_hooks(point, &message);
}

void tell_of_match(std::uint64_t id, int peer, Envelope envelope, Bytes size, Request& receive) {
  if (receive.endpoint == nullptr || receive.flags.detached) {
    return tell(&weft_hook_calls::message_received, id, peer, envelope, size);
  }
  // A receive that has been matched has no more use for its place among the posted.
  receive.order = id;
}

}  // namespace

void follow_messages() {
  if (ledger == nullptr) ledger = new Ledger;
}

void hide_messages_of(Context context) {
  if (ledger == nullptr) return;
  const std::lock_guard lock(ledger->mutex);
  ledger->hidden.insert(collective_twin(context));
}

void forget_hidden(Context context) {
  if (ledger == nullptr) return;
  const std::lock_guard lock(ledger->mutex);
  ledger->hidden.extract(collective_twin(context));
}

void follow_departure(const Channel& channel, Envelope envelope, Bytes size) noexcept {
  if (ledger == nullptr || envelope.tag == active_tag) return;
  const int peer = peer_for_hooks(channel.process());
  const int self = number(joined_job()->self.rank);
  const std::uint64_t id =
      peer != WEFT_HOOK_NO_PEER ? id_of(self, peer, envelope.context, ledger_of(envelope).peers[peer].sent++) : 0;
  tell(&weft_hook_calls::message_sent, id, peer, envelope, size);
}

void follow_arrival(const Channel& channel, Envelope envelope, Bytes size, Handle sender, Request* receive) noexcept {
  if (ledger == nullptr || envelope.tag == active_tag) return;
  const int peer = peer_for_hooks(channel.process());
  const int self = number(joined_job()->self.rank);
  LaneLedger& lane = ledger_of(envelope);
  const std::uint64_t id =
      peer != WEFT_HOOK_NO_PEER ? id_of(peer, self, envelope.context, lane.peers[peer].arrived++) : 0;
  if (receive != nullptr) return tell_of_match(id, peer, envelope, size, *receive);
  if (id != 0) lane.kept.emplace(key_of(envelope), LaneLedger::Early{id, sender});
}

void follow_match(const Message& kept, Request& receive) noexcept {
  if (ledger == nullptr) return;
  const int peer = peer_for_hooks(kept.channel->process());
  auto& early = ledger_of(kept.envelope).kept;
  const auto oldest = early.lower_bound(key_of(kept.envelope));
  const bool known = peer != WEFT_HOOK_NO_PEER && oldest != early.end() && oldest->first == key_of(kept.envelope);
  tell_of_match(known ? early.extract(oldest).mapped().id : 0, peer, kept.envelope, kept.size, receive);
}

void follow_withdrawal(const Message& kept) noexcept {
  if (ledger == nullptr || peer_for_hooks(kept.channel->process()) == WEFT_HOOK_NO_PEER) return;
  auto& early = ledger_of(kept.envelope).kept;
  const auto [first, end] = early.equal_range(key_of(kept.envelope));
  const auto found = std::find_if(first, end, [&](const auto& entry) { return entry.second.sender == kept.sender; });
  if (found != end) early.erase(found);
}

void follow_completion(const Request& request) noexcept {
  if (ledger == nullptr || request.flags.kind != Request::Kind::receive || request.endpoint == nullptr) return;
  if (request.flags.cancelled || request.failed() || number(request.envelope.source) < 0) return;
  const int peer = peer_for_hooks(request.endpoint->peers().member(request.envelope.source));
  tell(&weft_hook_calls::message_received, request.order, peer, request.envelope, request.size);
}

}  // namespace weft
