// Channel is the ordered stream of frames, each way, between one lane of this process and the same lane of a peer.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "ipc/ring_reader.hpp"
#include "ipc/ring_writer.hpp"
#include "kernel/messaging/frame.hpp"
#include "kernel/messaging/node.hpp"
#include "kernel/messaging/payload_writer.hpp"
#include "kernel/messaging/queue.hpp"
#include "kernel/request/request.hpp"

namespace weft {

class Guest;
class RemoteChannel;

// The largest limit that programs know from other MPIs' defaults between nodes.
constexpr Bytes remote_eager_limit = 64 << 10;

// Frames go to the peer's inbox until there have been enough to earn one of its rings. A channel to another node has
// neither, and hands them to its RemoteChannel.
class Channel {
 public:
  Channel(const Node& node, LocalRank peer, int lane);
  Channel(const Node& node, LocalRank peer, int lane, RemoteChannel& remote, Presence& mirror);
  Channel(const Node& node, Guest& near_guest, int lane);

  // `any` for a near guest.
  LocalRank peer() const { return peer_; }
  ProcessName process() const;
  // Null if the peer is on this node.
  RemoteChannel* remote() const { return remote_; }
  Presence& presence() const { return *presence_; }
  // Whether the peer's process is gone, having finalized or failed.
  bool has_ended() const;
  // The peer has failed. Nothing more is sent to it, and whatever needs a request fails.
  void lose();
  // For a peer that shares memory.
  ClaimWord& peer_claim(ClaimIndex claim) const { return peer_node_->claim(seat_, lane_, claim); }

  bool congested() const { return presence_->congested.load(std::memory_order_relaxed); }

  // Room for one frame; empty if the peer has none. It must be published before the next is claimed.
  [[gnu::always_inline]] ipc::Cell claim(Bytes payload) {
    if (writer_) {
      ipc::Cell cell = claim_in_ring(payload);
      if (cell || payload == 0 || !writer_.can_grow()) return cell;
    }
    // Member by member, or the usual way's cell would go through memory too: see ipc::Heading.
    const ipc::Cell other = writer_ ? claim_in_grown_ring(payload) : claim_without_ring(payload);
    return {other.slot, other.payload, other.heading};
  }
  [[gnu::always_inline]] ipc::Cell claim_in_ring(Bytes payload) {
    return writer_.claim(payload, relay_, payloads_.wants_tray(payload));
  }
  [[gnu::always_inline]] void fill(const ipc::Cell& cell, const Buffer& from, Bytes offset) {
    if (from.layout() != nullptr) return fill_by_layout(cell, from, offset);
    // A link's frame is read next by this very processor.
    if (!writer_ && remote_ != nullptr) return from.pack(offset, cell.payload, cell.heading.payload());
    payloads_.write(cell.payload, from, offset, cell.heading.payload(), reader_ ? this : nullptr);
  }
  // As claim and fill, for a fragment of a long message. It ends the payload, and may have a gap before it.
  ipc::Cell claim_filled(const Buffer& from, Bytes offset, Bytes length);
  [[gnu::always_inline]] void publish(ipc::Cell cell, std::uint8_t label) {
    if (!writer_ && remote_ != nullptr) return publish_remotely(label, cell.heading.payload());
    publish_locally(cell, label);
  }
  [[gnu::always_inline]] void publish_locally(ipc::Cell cell, std::uint8_t label) {
    cell.publish(label);
    notify();
  }
  [[gnu::always_inline]] void notify() { presence_->doorbell.ring(topic_); }

  // No longer a message than this goes eagerly.
  Bytes eager_limit() const;
  // Gives the payload of each frame of a long message, for which it may first take a ring.
  Bytes fragment_size(const Buffer& message);
  bool has_ring() const { return static_cast<bool>(writer_); }

  // Sends a frame with no payload now, or as soon as there is room. Says whether it has left.
  template <class Frame>
  bool tell(FrameKind kind, const Frame& frame) {
    Note note{{}, kind};
    std::memcpy(note.body, &frame, sizeof frame);
    return tell(note);
  }
  bool has_notes() const { return !notes_.empty(); }
  // Says whether any left.
  bool flush_notes();

  bool reads_ring() const { return static_cast<bool>(reader_); }
  bool reads_whole_ring() const { return reader_.capacity() == node_->ring_capacity(); }
  [[gnu::always_inline]] ipc::Cell peek() const { return reader_.peek(relay_); }
  [[gnu::always_inline]] bool has_frame() const { return reader_.has_frame(relay_); }
  std::span<const std::byte> look_ahead() { return reader_.look_ahead(relay_); }
  [[gnu::always_inline]] void consume(const ipc::Cell& cell) {
    heard = true;
    probed = false;
    if (reader_.consume(cell, relay_)) notify();
  }
  template <class Take>
  [[gnu::always_inline]] std::uint32_t read_burst(Take take) {
    const std::uint32_t count = reader_.read_burst(relay_, take);
    notify();
    return count;
  }
  [[gnu::always_inline]] void expect_more_like(const ipc::Cell& cell) {
    reader_.expect_more_like(cell, relay_, writer_.frames());
  }
  bool is_at_pause() const { return reader_.is_at_pause(); }
  std::uint32_t frames_to_come() const { return reader_.frames_to_come(writer_.frames()); }
  std::uint32_t frames_in_turn() const { return reader_.frames_in_turn(writer_.frames()); }
  bool find_batch(std::uint32_t frames) { return reader_.find_batch(frames); }
  void open_reader(int ring);
  void grow_reader();
  void close_reader();

  // Sends in order, which wait for room. Only the first can have begun to leave.
  Queue<Request> backlog;
  // Accepted sends with bytes left to push, and receives with bytes that this side could pull.
  Queue<Request> pushes;
  Queue<Request> pulls;
  Request* arriving = nullptr;         // the receive of the eager message that has come in part
  std::int64_t unanswered = 0;         // sends that wait to hear of their match
  std::int64_t transfers = 0;          // matched messages, either way, that are not done
  ipc::Nanoseconds starved_since = 0;  // since when the first pull has had no data pushed; 0 if it just had
  std::uint16_t batchless_waits = 0;   // that are still to come, since a receive waited for a batch in vain
  bool untold = false;                 // an unanswered send has left since the peer was last knocked at
  bool busy = false;                   // in its lane's list of channels to advance
  bool heard = false;                  // the ring has carried a frame since the lane last looked for idle ones
  bool probed = false;                 // a probe has told of the ring's first frame, and left it there
  bool lost = false;
  bool asked_back = false;  // the peer has been asked to close that ring
  ipc::RemoteMemory memory;
  ipc::ChooserBySize<128 << 10, 6> directness;  // between frames and direct copies, for the messages that come in
  ipc::Nanoseconds arrived_at = 0;              // when the latest of them had arrived
  Bytes offered_bytes = 0;                      // in all of them
  Guest* guest = nullptr;                       // if the peer belongs to another job

 private:
  struct Note {
    std::byte body[sizeof(ipc::Slot::body)];
    FrameKind kind;
  };

  void fill_by_layout(ipc::Cell cell, const Buffer& from, Bytes offset);
  ipc::Cell claim_without_ring(Bytes payload);
  ipc::Cell claim_in_grown_ring(Bytes payload);
  void publish_remotely(std::uint8_t label, Bytes payload);
  bool open_writer();
  bool tell(const Note& note);
  bool try_tell(const Note& note);

  ipc::RingWriter writer_;
  ipc::RingReader reader_;
  ipc::Relay relay_;
  Presence* presence_;
  LaneSet topic_;
  int lane_;
  LocalRank peer_;
  int read_ring_ = 0;
  std::uint32_t inbox_frames_ = 0;
  const Node* node_;
  const Node* peer_node_ = node_;
  LocalRank seat_ = peer_;                                               // in the peer's node
  std::uint32_t signature_ = static_cast<std::uint32_t>(node_->self());  // how the peer knows this process
  RemoteChannel* remote_ = nullptr;
  std::vector<Note> notes_;
  std::size_t notes_sent_ = 0;
  PayloadWriter payloads_;
};

}  // namespace weft
