#include "kernel/schedule/collectives.hpp"

#include "kernel/schedule/schedule.hpp"

namespace weft {
namespace {

void describe_broadcast(Schedule& schedule, const Buffer& data, Rank root) {
  if (schedule.set_root(root)) {
    schedule.set_input(data);
  } else {
    schedule.set_output(data);
  }
}

void describe_input(Schedule& schedule, const void* from, Bytes size) {
  if (from == MPI_IN_PLACE) {
    schedule.set_in_place();
  } else {
    schedule.set_input({from, size});
  }
}

void add_blocks(Schedule& schedule, void (Schedule::*add)(const Buffer&), const void* at,
                std::span<const Bytes> sizes) {
  for (const Bytes size : sizes) {
    (schedule.*add)({at, size});
    at = displaced(at, size);
  }
}

}  // namespace

Result<> barrier(Team& team) {
  Schedule schedule(team, WEFT_BARRIER);
  return schedule.run();
}

std::unique_ptr<Operation> make_barrier(Team& team) {
  auto schedule = std::make_unique<Schedule>(team, WEFT_BARRIER);
  schedule->leave_to_planner();
  return schedule;
}

Result<> broadcast(Team& team, void* data, Bytes size, Rank root) {
  Schedule schedule(team, WEFT_BROADCAST);
  describe_broadcast(schedule, {data, size}, root);
  return schedule.run();
}

Result<std::unique_ptr<Operation>> make_broadcast(Team& team, void* data, Bytes size, Rank root) {
  auto schedule = std::make_unique<Schedule>(team, WEFT_BROADCAST);
  schedule->leave_to_planner();
  describe_broadcast(*schedule, {data, size}, root);
  return std::unique_ptr<Operation>(std::move(schedule));
}

Result<> allgather(Team& team, const void* from, void* to, Bytes each) {
  Schedule schedule(team, WEFT_ALLGATHER);
  describe_input(schedule, from, each);
  schedule.set_output({to, each * schedule.peer_count()});
  return schedule.run();
}

Result<> allgatherv(Team& team, const void* from, Bytes from_size, void* to, std::span<const Bytes> to_sizes) {
  Schedule schedule(team, WEFT_ALLGATHERV);
  describe_input(schedule, from, from_size);
  add_blocks(schedule, &Schedule::add_output_block, to, to_sizes);
  return schedule.run();
}

Result<> alltoall(Team& team, const void* from, void* to, Bytes each) {
  Schedule schedule(team, WEFT_ALLTOALL);
  describe_input(schedule, from, each * schedule.peer_count());
  schedule.set_output({to, each * schedule.peer_count()});
  return schedule.run();
}

Result<> alltoallv(Team& team, const void* from, std::span<const Bytes> from_sizes, void* to,
                   std::span<const Bytes> to_sizes) {
  Schedule schedule(team, WEFT_ALLTOALLV);
  if (from == MPI_IN_PLACE) {
    schedule.set_in_place();
  } else {
    add_blocks(schedule, &Schedule::add_input_block, from, from_sizes);
  }
  add_blocks(schedule, &Schedule::add_output_block, to, to_sizes);
  return schedule.run();
}

}  // namespace weft
