// Ferry moves one lane's frames between the rank's rings and the plugin.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "ipc/clock.hpp"
#include "ipc/descriptor.hpp"
#include "ipc/note_line.hpp"
#include "ipc/peer_name.hpp"

namespace weft::sidecar {

class Ferry : weft_transport_events {
 public:
  Ferry(const weft_transport_calls& calls, weft_lane* lane, ipc::SidecarLane& shared, ipc::Descriptor rank_eventfd);
  Ferry(const Ferry&) = delete;

  // Says whether anything moved. Throws std::runtime_error if the rings have been written over.
  bool advance();
  // Says whether the rank has been sent a note since this was last asked.
  bool take_told() { return std::exchange(told_, false); }
  // Whether the rank has written a note, or made room that was wanted.
  bool is_wanted() { return line_.ready() || (line_.backed_up() && line_.flush()); }

  // As the plugin's own calls. While the rank is behind, the plugin is not listened to.
  int descriptor() const { return is_blocked() ? -1 : calls_.descriptor(lane_); }
  ipc::Nanoseconds arm() { return is_blocked() ? WEFT_NO_DEADLINE : calls_.arm(lane_); }

 private:
  // A note that cannot go on yet, either way.
  struct Parcel {
    ipc::Note note;
    std::vector<std::byte> bytes;
    std::vector<std::byte> spilled;  // an arriving payload for which there was no slot
  };

  bool is_blocked() const { return line_.backed_up() || !undelivered_.empty(); }
  void tell(const ipc::Note& note, std::span<const std::byte> bytes = {});
  void obey(const ipc::NoteLine::Received& note);
  bool post(const ipc::Note& note, std::span<const std::byte> head);
  bool post_refused();
  void release(const ipc::Note& note);
  weft_landing receive(weft_peer peer, std::span<const std::byte> head, std::uint32_t payload_size);
  bool deliver();
  void give_up(weft_peer peer);

  const weft_transport_calls& calls_;
  weft_lane* lane_;
  ipc::SidecarLane& shared_;
  ipc::Descriptor rank_eventfd_;
  ipc::NoteLine line_;
  bool told_ = false;

  std::map<weft_peer, std::deque<Parcel>> refused_;  // by the plugin, for now
  std::map<std::uint64_t, ipc::Note> leaving_;       // by token, which is the slot
  std::multiset<weft_peer> broken_;                  // once for each report that the rank has not answered
  std::map<std::uint64_t, Parcel> landing_;          // by token
  std::uint64_t landings_ = 0;
  std::deque<Parcel> undelivered_;  // from the first that needs a slot
};

}  // namespace weft::sidecar
