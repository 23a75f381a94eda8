// GuestLane is what a lane has once the process has met another job: its guests, and the channels to them.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "kernel/guest/guest_port.hpp"
#include "kernel/messaging/lane.hpp"

namespace weft {

// Used under the lane's lock. A guest outlives its entry here.
class GuestLane {
 public:
  struct Entry {
    Guest* guest;
    Channel* channel = nullptr;
  };

  explicit GuestLane(Lane& lane) : lane_(lane), port_(lane.node.job().self.job) {}

  GuestPort& port() { return port_; }

  // Both are null for one that has not been admitted, or has been forgotten.
  Entry find(ProcessName name) const;
  // Made on first use.
  Channel& channel(ProcessName name);
  // Null for a guest that has been forgotten.
  Channel* channel_of_writer(std::uint32_t signature);
  // A link to the alias has been made, by either end.
  void adopt(Rank alias, Channel& channel);

  void admit(Guest& guest);
  // For a far guest that has been admitted.
  void route(Guest& guest, Port& port, std::string_view address);
  // Takes in what an ended guest has left in this process's memory, and sends it nothing more.
  void see_off(const Guest& guest);
  // No endpoint may have it as a peer.
  void forget(const Guest& guest);

  // Whether all connected guests that have used this lane only wait. Nothing if one has yet to answer.
  std::optional<bool> all_idle();

 private:
  Channel& channel(Entry& entry);

  Lane& lane_;
  GuestPort port_;
  std::map<ProcessName, Entry> entries_;
  std::unordered_map<std::uint32_t, Entry*> writers_;  // the near guests, by signature
  Entry* latest_ = nullptr;
};

}  // namespace weft
