// The guest book lists the processes of other jobs that this one can reach. Two that have met keep each other for as
// long as both live, so neither has to agree on a parting. Far ones that never exchanged a frame are let go
// with their job's last informant.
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

class Endpoint;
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
  std::int16_t split;     // its job treats one host as several nodes
  std::int16_t in_world;  // it has called MPI_Init, and so finalizes only together with its whole job
  std::array<char, 64> host;
};

Card own_card(weft_ticket segment);

// Opens the circle, unless this process is in it already. It is closed once neither the caller nor a guest uses it.
Result<std::shared_ptr<Circle>> join_circle(const Circle::Terms& terms);

// A group must hold the guest's job by now. One that is known already keeps its messages and their order.
Result<> admit_near(const Card& card);
Result<> admit_far(const Card& card, const std::shared_ptr<Circle>& circle, std::string_view address);
// Once all have admitted each other. From now on this process hears of failures among the endpoint's peers. Those that
// it needs a link to for that must not end before this has returned.
void watch_guests(const Endpoint& endpoint, const Group& local);

// Null unless the process is a near guest. Valid while a group holds its job. May be called under a lane's lock.
Presence* presence_of_guest(ProcessName process);
// The group's node map, but also null if its members are of several jobs and all near. They all get the same answer.
const NodeMap* memory_map_of(const Group& group);

// Notices the guests that have ended, and frees what is no longer needed. Ends the job if a connected one has failed.
void review_guests();

// For the service thread, which calls the second at the time that the first gives.
ipc::Nanoseconds next_look_at_guests();
void look_at_guests();
// May be called under a lane's lock.
void review_guests_soon();

}  // namespace weft
