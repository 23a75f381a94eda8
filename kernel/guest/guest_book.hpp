// The guest book lists the processes of other jobs that this one can reach. Two that have met keep each other for as
// long as both live, so neither has to agree on a parting. Only far ones that never exchanged a frame are let go
// sooner.
//
// Call these with no lane held, unless they say otherwise.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "ipc/clock.hpp"
#include "kernel/group/group.hpp"
#include "kernel/guest/circle.hpp"
#include "kernel/guest/machine.hpp"
#include "schemas/sharing.h"

namespace weft {

struct Presence;

// What a process tells of itself at a meeting. It travels as plain bytes.
struct Card {
  // Whether the two share memory, if they belong to different jobs.
  bool is_near(const Card& other) const { return machine.memory == other.machine.memory && !split && !other.split; }
  ProcessName name() const { return {job, rank}; }

  JobId job;
  Rank rank;
  std::int32_t pid;
  Machine machine;
  weft_ticket segment;  // of its node
  Bytes node_header;
  std::int32_t node;
  std::int32_t node_size;
  std::int32_t seat;
  std::int32_t split;  // its job treats one host as several nodes
  std::array<char, 64> host;
};

Card own_card(weft_ticket segment);

// Opens the circle, unless this process is in it already. It is closed once neither the caller nor a guest uses it.
Result<std::shared_ptr<Circle>> join_circle(const Circle::Terms& terms);

// A group must hold the guest's job by now. One that is known already keeps its messages and their order.
Result<> admit_near(const Card& card);
Result<> admit_far(const Card& card, const std::shared_ptr<Circle>& circle, std::string_view address);

// Null unless the process is a near guest. Valid while a group holds its job. May be called under a lane's lock.
Presence* presence_of_guest(ProcessName process);
// The group's node map, but also null if its members are of several jobs and all near. They all get the same answer.
const NodeMap* memory_map_of(const Group& group);

// Notices the guests that have ended, and frees what is no longer needed. Ends the job if a connected one has failed.
void review_guests();

// For the service thread, which calls review_guests() at this time.
ipc::Nanoseconds next_guest_review();
// May be called under a lane's lock.
void review_guests_soon();

}  // namespace weft
