// Need is a request, a probe or an early message in the program's terms: its peer, tag and communicator.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/communicator/communicator.hpp"
#include "kernel/messaging/awaited.hpp"
#include "schemas/account.pb-c.h"

namespace weft {

struct Message;

// As in schemas/account.proto, but copied out, so that it outlasts the lane's lock.
struct Need {
  struct Team {
    Context context{};
    int first_member = 0;
    std::string name;
    int size = 0;
    std::vector<std::int32_t> runs;
  };

  Weft__Account__Need__Kind kind = WEFT__ACCOUNT__NEED__KIND__UNKNOWN;
  int peer = WEFT__ACCOUNT__NEED__ANYBODY__ANY;
  int peer_in_team = WEFT__ACCOUNT__NEED__ANYBODY__ANY;
  int tag = WEFT__ACCOUNT__NEED__ANYBODY__ANY;
  Bytes bytes = 0;
  std::optional<Team> team;
  bool matched = false;
  const char* collective = "";
  std::uint64_t ordinal = 0;
  int root = WEFT__ACCOUNT__NEED__ANYBODY__ANY;
};

// Those that the program has handles to, the predefined ones first.
std::vector<Ref<Communicator>> live_communicators();
// With its context, this names a communicator within the job: the parts of a split may share a context.
int first_member_of(const Communicator& comm);
// Its name, or else this.
constexpr const char* unnamed_communicator = "an unnamed communicator";
std::string title_of(Communicator& comm);
// In its communicator, also of a message of the kernel's own.
int sender_of(const Envelope& envelope);
// "broadcast"
const char* name_of_collective(int collective);

// Whether the program has a handle to it, or had one until it freed it. Needs the lane's lock.
bool is_held(const Request& request);
// Whether a receive could ask for it.
bool is_programs(const Message& message);

// These need the lock of the subject's lane.
Need need_of(const Request& request);
Need need_of(const Message& message, std::span<const Ref<Communicator>> communicators);
// These are for the waiting thread, with no lane held.
Need need_of(const Awaited::Probe& probe);
Need need_of(const Engagement& engagement, std::span<const Ref<Communicator>> communicators);

}  // namespace weft
