// Guest is a process of another job that this one has met. A near one is reached through the two nodes' segments, each
// side writing into the other's. A far one is reached through links, where an alias beyond the job's ranks names it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "kernel/messaging/node.hpp"

namespace weft {

// The segment of another job's node. Of its Job, only what lays the segment out is known.
struct GuestNode {
  Job job;
  Node node;
};

// How a process names itself in the inboxes and rings of another job: beyond the ranks of any node.
constexpr std::uint32_t first_guest_signature = 1 << 24;
constexpr std::uint32_t signature_of(pid_t process) { return first_guest_signature + process; }

class Guest {
 public:
  enum class Fate : std::uint8_t { present, deciding, left, lost };

  bool near() const { return node != nullptr; }
  Presence& presence() const { return node->node.presence(seat); }

  // It has ended, having finalized or not. Only the first word of that counts.
  void depart(Presence::Phase phase, std::string_view cause) {
    if (Fate present = Fate::present; !fate_.compare_exchange_strong(present, Fate::deciding)) return;
    cause_ = cause;
    fate_ = phase >= Presence::Phase::stopping ? Fate::left : Fate::lost;
  }
  bool has_ended() const { return fate_ >= Fate::left; }
  bool is_lost() const { return fate_ == Fate::lost; }
  // Once it is lost.
  const std::string& cause() const { return cause_; }

  ProcessName name{};
  pid_t pid = 0;
  std::string host;
  std::shared_ptr<GuestNode> node;  // null if it is far
  LocalRank seat{};                 // in that node
  Rank alias{};
  bool in_world = false;             // as on its card
  bool ends_unnoticed = false;       // it is far, and its links break only when they are used
  std::atomic<bool> linked = false;  // some lane has a link to it
  // It has ended, and that is not about to end this job too. Calls that wait for it may now give up.
  std::atomic<bool> written_off = false;

 private:
  std::atomic<Fate> fate_ = Fate::present;
  std::string cause_;
};

}  // namespace weft
