#include "kernel/messaging/channel.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <span>

#include "ipc/string_move.hpp"
#include "kernel/guest/guest.hpp"
#include "kernel/messaging/remote_channel.hpp"
#include "kernel/recovery/mishaps.hpp"

namespace weft {
namespace {

// Start-up and the odd collective stay below this, so they cost no ring.
constexpr std::uint32_t frames_to_earn_ring = 16;
// The reader copies one fragment out while the writer copies the next in. Shorter ones cost more than they overlap.
constexpr Bytes shortest_fragment = 8 << 10;
constexpr Bytes longest_fragment = ipc::Ring::largest_payload(ipc::Ring::least_capacity);
// A string move waits for the other core once for each fragment, so there a message goes in few, and up to this in one.
constexpr Bytes longest_whole_move = 32 << 10;
constexpr Bytes longest_whole_packing = 16 << 10;
// Packing such a type takes so long that more overlap pays.
constexpr Bytes sparse_fragments = 8;

// It stays in the first cache, and is long enough to make up for the start of a copy between cores.
using Stage = std::array<std::byte, 32 << 10>;
alignas(ipc::line_pair) constinit std::array<Stage, lane_count> stages{};

// Stands in for a dead peer's. It gives no credit, so no message to it leaves without a request, and has no free ring.
Presence& tomb() {
  static Presence& tomb = []() -> Presence& {
    auto& made = *new Presence{};
    made.congested = true;
    made.phase = Presence::Phase::stopped;
    for (auto& owner : made.ring_owners) owner = UINT32_MAX;
    return made;
  }();
  return tomb;
}

}  // namespace

Channel::Channel(const Node& node, LocalRank peer, int lane)
    : memory(node.presence(peer).passport),
      relay_(node.relay(peer, lane)),
      presence_(&node.presence(peer)),
      topic_(1 << lane),
      lane_(lane),
      peer_(peer),
      node_(&node) {
  presence_->use(topic_);
  node.own().use(topic_);
  if (has_failed(process())) lose();
}

Channel::Channel(const Node& node, LocalRank peer, int lane, RemoteChannel& remote, Presence& mirror)
    : memory(mirror.passport),
      presence_(&mirror),
      topic_(1 << lane),
      lane_(lane),
      peer_(peer),
      node_(&node),
      remote_(&remote) {
  node.own().use(topic_);
}

Channel::Channel(const Node& node, Guest& near_guest, int lane)
    : memory(near_guest.presence().passport),
      guest(&near_guest),
      presence_(&near_guest.presence()),
      topic_(1 << lane),
      lane_(lane),
      peer_(LocalRank::any),
      node_(&node),
      peer_node_(&near_guest.node->node),
      seat_(near_guest.seat),
      signature_(signature_of(node.own().passport.pid)) {
  presence_->use(topic_);
  node.own().use(topic_);
  if (has_failed(process())) lose();
}

ProcessName Channel::process() const {
  return guest != nullptr ? guest->name : ProcessName{node_->job().self.job, node_->rank_of(peer_)};
}

void Channel::publish_remotely(std::uint8_t label, Bytes payload) { remote_->publish(label, payload); }

ipc::Cell Channel::claim_without_ring(Bytes payload) {
  if (remote_ != nullptr) return remote_->claim(payload);
  if (++inbox_frames_ % frames_to_earn_ring == 0 && open_writer()) return claim(payload);
  return peer_node_->inbox(seat_, lane_).claim(payload, signature_);
}

ipc::Cell Channel::claim_in_grown_ring(Bytes payload) {
  const ipc::Cell notice = claim_in_ring(0);
  if (!notice) return {};
  publish_locally(notice, label_of(FrameKind::ring_grown));
  writer_.grow();
  return claim_in_ring(payload);
}

bool Channel::open_writer() {
  const std::uint32_t name = signature_ * lane_count + lane_ + 1;
  const std::span owners(presence_->ring_owners, peer_node_->ring_count());
  // While the peer still reads this channel's former ring, it could take a relayed frame for one of that ring's.
  if (std::find(owners.begin(), owners.end(), name) != owners.end()) return false;
  const auto owner = std::find(owners.begin(), owners.end(), 0U);
  std::uint32_t free = 0;
  if (owner == owners.end() || !owner->compare_exchange_strong(free, name)) return false;
  ipc::Cell cell = peer_node_->inbox(seat_, lane_).claim(0, signature_);
  if (!cell) {
    *owner = 0;
    return false;
  }
  const auto index = static_cast<int>(owner - owners.begin());
  writer_ = ipc::RingWriter(peer_node_->ring(seat_, index), peer_node_->ring_capacity());
  body_of<RingFrame>(cell) = {index};
  publish(cell, label_of(FrameKind::ring_opened));
  return true;
}

void Channel::lose() {
  lost = true;
  presence_ = &tomb();
  writer_ = {};
  notes_.clear();
  notes_sent_ = 0;
}

bool Channel::has_ended() const {
  if (lost) return true;
  if (guest != nullptr) return guest->written_off;
  if (remote() != nullptr) return remote()->link().ended();
  return presence_->phase == Presence::Phase::stopped && kill(presence_->passport.pid, 0) != 0 && errno == ESRCH;
}

// Narrow stores into lines that the peer has read would each wait for that line, so the bytes are packed elsewhere
// first. A tray's lines are this core's own.
void Channel::fill_by_layout(ipc::Cell cell, const Buffer& from, Bytes offset) {
  const Bytes length = cell.heading.payload();
  const bool owned = cell.heading.tray() != 0 && length <= Bytes{sizeof(Stage)} && !from.layout()->is_sparse();
  if (owned || length < PayloadWriter::shortest_uncached || from.on_device() || remote_ != nullptr) {
    return from.pack(offset, cell.payload, length);
  }
  Stage& stage = stages[lane_];
  for (Bytes at = 0; at < length; at += std::ssize(stage)) {
    const Bytes part = std::min(length - at, std::ssize(stage));
    payloads_.write_by_stage(cell.payload + at, from, offset + at, part, stage.data());
  }
}

// A string move is a twelfth quicker from and to the start of a line. So a fragment begins as far into its payload as
// it does into a line of its buffer, which is where the receive buffer is likely to have it too.
ipc::Cell Channel::claim_filled(const Buffer& from, Bytes offset, Bytes length) {
  const bool aligns = writer_ && length >= ipc::Ring::long_payload && from.plain() && ipc::string_move_is_best();
  const Bytes gap = aligns ? static_cast<Bytes>((address_of(from.address()) + offset) % ipc::cache_line) : 0;
  const ipc::Cell cell = claim(gap + length);
  if (!cell) return cell;
  if (gap == 0) {
    fill(cell, from, offset);
  } else {
    const Bytes head = ipc::cache_line - gap;
    from.pack(offset, cell.payload + gap, head);
    payloads_.write(cell.payload + ipc::cache_line, from, offset + head, length - head, reader_ ? this : nullptr);
  }
  return cell;
}

Bytes Channel::eager_limit() const {
  if (remote_ != nullptr) return remote_->eager_limit();
  // Both messages of a halo exchange fit a ring, and a roomy one holds two exchanges.
  return std::max(ipc::Ring::least_capacity / 2, peer_node_->ring_capacity() / 4);
}

Bytes Channel::fragment_size(const Buffer& message) {
  const Bytes message_size = message.size();
  if (remote_ != nullptr) return RemoteChannel::first_part(message_size);
  if (!writer_ && (message_size <= ipc::Inbox::largest_payload || !open_writer())) return ipc::Inbox::largest_payload;
  if (message.layout() != nullptr && message_size >= longest_fragment && message.layout()->is_sparse()) {
    return std::clamp(round_up(message_size / sparse_fragments, shortest_fragment), shortest_fragment,
                      longest_fragment);
  }
  if (ipc::string_move_is_best()) {
    // They are of one length, since a tray that last held a short one has lines that its writer does not own.
    const Bytes longest = ipc::Ring::largest_payload(peer_node_->ring_capacity()) - claim_unit;
    const bool halved = message_size > (message.plain() ? longest_whole_move : longest_whole_packing);
    const Bytes count = std::max<Bytes>((message_size + longest - 1) / longest, halved ? 2 : 1);
    return round_up((message_size + count - 1) / count, message_size > eager_limit() ? claim_unit : ipc::cache_line);
  }
  return std::clamp(message_size / 4 / shortest_fragment * shortest_fragment, shortest_fragment, longest_fragment);
}

bool Channel::tell(const Note& note) {
  if (notes_.empty() && try_tell(note)) return true;
  if (lost) return true;
  notes_.push_back(note);
  return false;
}

bool Channel::try_tell(const Note& note) {
  const bool closes = note.kind == FrameKind::ring_closed;
  if (closes && !writer_) return true;
  ipc::Cell cell = claim(0);
  if (!cell) return false;
  std::memcpy(cell.slot->body, note.body, sizeof note.body);
  publish(cell, label_of(note.kind));
  if (closes) writer_ = {};
  return true;
}

bool Channel::flush_notes() {
  const std::size_t before = notes_sent_;
  while (notes_sent_ < notes_.size() && try_tell(notes_[notes_sent_])) ++notes_sent_;
  if (notes_sent_ == before) return false;
  if (notes_sent_ >= notes_.size() / 2) {
    notes_.erase(notes_.begin(), notes_.begin() + static_cast<std::ptrdiff_t>(std::exchange(notes_sent_, 0)));
  }
  return true;
}

void Channel::open_reader(int ring) {
  reader_ = ipc::RingReader(node_->ring(node_->self(), ring));
  read_ring_ = ring;
  heard = true;
  asked_back = false;
}

void Channel::grow_reader() {
  reader_.grow();
  notify();  // of the room that this reports
}

void Channel::close_reader() {
  reader_.close();
  relay_.trays.put_all_back();
  node_->own().ring_owners[read_ring_] = 0;
}

}  // namespace weft
