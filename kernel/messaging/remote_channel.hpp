// RemoteChannel carries a channel's frames over a link. The protocols are those of shared memory; what they would read
// in the peer's Presence is mirrored here, and what arrives is checked before they see it.
#pragma once

#include <optional>

#include "kernel/link/link.hpp"
#include "kernel/messaging/channel.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/stalemate.hpp"

namespace weft {

class RemoteChannel final : public link::Receiver {
 public:
  RemoteChannel(Lane& lane, link::Link& link);

  Channel& channel() { return channel_; }
  link::Link& link() { return link_; }

  // As in Channel.
  ipc::Cell claim(Bytes payload);
  void publish(std::uint8_t label, Bytes payload);
  // What the two come to for a whole message of the host's, of up to single_frame_limit. Says whether it has left.
  bool send_whole(const Buffer& from, Envelope envelope) noexcept;
  // While this is set, what is published waits for a record that follows.
  void expect_more(bool more) { more_ = more; }

  // A message that fits one record goes whole in its `first`. A longer one follows it, so that it can land in place.
  static Bytes first_part(Bytes size) { return size <= link::longest_lone_inline_payload ? size : 0; }
  // Sends the bytes from send.moved up to send.limit, as far as there is room. Says whether any left.
  bool send_fragments(Request& send);
  // Whether the bytes leave from the program's buffer, so that the send is done only when the peer has them.
  static bool lends(const Request& send);
  // Whether the transport can take the bytes from the buffer, and land them in it, as it is.
  bool hands_over(const Buffer& buffer) const;
  Bytes eager_limit() const;
  // A send can put off its copy until it has left. A nonblocking one that closely follows another can spare it, as the
  // acknowledgements then overlap.
  void consider_lending(Request& send, Blocking blocking);
  // The peer sends the bytes of accepted offers in that order.
  void expect(Request& receive) { accepted_.push(receive); }

  // What the peer has answered in this survey. The first call asks it.
  std::optional<Standing> standing(std::uint32_t survey);

 private:
  bool take(const link::Record& record) override;
  std::byte* place(const link::Record& record) override;
  std::byte* place_ahead(const link::Record& record) override;
  void returned(void* token) override;
  bool has_more() const override { return channel_.busy; }
  bool rewrites_soon() const override;
  void set_peer_congested(bool congested) override { mirror_.congested = congested; }

  bool send_fragment(Request& send, Bytes length);
  bool take_other(const link::Record& record);
  bool take_data(const link::Record& record);
  bool take_own(FrameKind kind, const ipc::Cell& cell);
  bool makes_sense(const ipc::Cell& cell);
  Request* receive_of(const link::Record& record, DataFrame& frame) const;
  const Request* send_named(Handle handle) const;

  Presence mirror_{};
  ipc::Slot outgoing_{};
  Lane& lane_;
  link::Link& link_;
  Channel channel_;
  Queue<Request> accepted_;
  std::optional<std::uint32_t> long_send_at_;  // the lane's count of polls
  std::uint32_t survey_ = 0;
  bool more_ = false;
  std::optional<Standing> standing_;
};

}  // namespace weft
