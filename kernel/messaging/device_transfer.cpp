#include "kernel/messaging/device_transfer.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "kernel/memory/conveyor.hpp"
#include "kernel/memory/device_sharing.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/transfer.hpp"

namespace weft {
namespace {

using Stage = Request::Stage;

// A device copies this much in about twice the time that the two ranks take to hand it over.
constexpr Bytes longest_round = 32 << 20;
// So the sender packs one message while the receiver unpacks another.
constexpr int most_spare_rooms = 2;
// Bounds the pinned memory of a lane. Further messages wait for the device at each frame.
constexpr std::size_t most_conveyors = 16;

struct RoomFrame {
  Bytes offset;
  Bytes length;
  Bytes total;
  std::uint64_t address;  // for a process that sends to itself; otherwise the payload is a DeviceTicket
  Handle sender;
  Handle receiver;
};

struct LaneState {
  void forget(const Request& request) {
    conveyors.erase(&request);
    rooms.erase(&request);
  }

  std::unordered_map<const Request*, Conveyor> conveyors;
  std::unordered_map<const Request*, DeviceMemory> rooms;  // of the receives that have spare memory
};

// Each is guarded by its lane's lock.
constinit std::array<LaneState*, lane_count> lane_states{};

LaneState& state_of(const Lane& lane) {
  LaneState*& state = lane_states[lane.index];
  if (state == nullptr) state = new LaneState;
  return *state;
}

// Null if these bytes had better be copied by themselves.
Conveyor* conveyor_for(const Request& request, Direction direction, Bytes offset, Bytes length, Bytes end) {
  auto& conveyors = state_of(*request.lane).conveyors;
  if (const auto known = conveyors.find(&request); known != conveyors.end()) return &known->second;
  if (offset + length == end || conveyors.size() >= most_conveyors) return nullptr;
  return &conveyors.try_emplace(&request, direction, request.buffer, offset, end).first->second;
}

bool is_self(const Lane& lane, const Channel& channel) { return channel.peer() == lane.node.self(); }

std::optional<DeviceTicket> ticket_for(const Lane& lane, const Channel& channel, const Buffer& room, Share when) {
  return is_self(lane, channel) ? DeviceTicket{} : share(room, when);
}

bool has_most_rooms(const LaneState& state, const Channel& channel) {
  const auto is_in_use = [&](const auto& entry) { return entry.first->channel == &channel; };
  return std::ranges::count_if(state.rooms, is_in_use) >= most_spare_rooms;
}

void leave_pulls(Channel& channel, Request& receive) {
  channel.pulls.remove(receive);
  receive.stage = Stage::waiting;
}

bool send_room(Channel& channel, Request& receive, const Buffer& room, const DeviceTicket& ticket) {
  const ipc::Cell cell = channel.claim(sizeof ticket);
  if (!cell) return false;
  std::memcpy(cell.payload, &ticket, sizeof ticket);
  body_of<RoomFrame>(cell) = {receive.moved,       std::min(room.size(), receive.length - receive.moved),
                              receive.length,      address_of(room.address()),
                              receive.peer_handle, receive.handle};
  channel.publish(cell, label_of(FrameKind::room));
  leave_pulls(channel, receive);
  return true;
}

void join_pulls(Lane& lane, Channel& channel, Request& receive) {
  receive.stage = Stage::moving;
  channel.pulls.push(receive);
  // One that has spare memory goes first: the others may be waiting for that.
  while (receive.moved > 0 && channel.pulls.front() != &receive) channel.pulls.push(*channel.pulls.pop());
  if (channel.pulls.front() != &receive || !give_room(lane, channel)) lane.schedule(channel);
}

bool fill_room(const Lane& lane, const Channel& channel, const ipc::Cell& cell, const Buffer& from) {
  const auto& frame = body_of<RoomFrame>(cell);
  if (is_self(lane, channel)) {
    copy({pointer_to(frame.address), frame.length, MemoryKind::device}, 0, from, frame.offset, frame.length);
    return true;
  }
  DeviceTicket ticket{};
  std::memcpy(&ticket, cell.payload, sizeof ticket);
  return write_shared(channel.process(), ticket, from, frame.offset, frame.length);
}

}  // namespace

bool accept_on_device(Lane& lane, Channel& channel, Request& receive) {
  if (!receive.buffer.on_device() || channel.remote() != nullptr || receive.length == 0) return false;
  ++channel.transfers;
  join_pulls(lane, channel, receive);
  return true;
}

bool give_room(Lane& lane, Channel& channel) {
  Request& receive = *channel.pulls.front();
  LaneState& state = state_of(lane);
  auto spare = state.rooms.find(&receive);
  if (spare == state.rooms.end()) {
    if (receive.buffer.layout() == nullptr) {
      const Buffer own = receive.buffer.part(0, receive.length);
      if (const auto ticket = ticket_for(lane, channel, own, Share::if_seen_before)) {
        return send_room(channel, receive, own, *ticket);
      }
    }
    if (has_most_rooms(state, channel)) return false;
    DeviceMemory memory(Device::of(receive.buffer), std::min(receive.length, longest_round));
    spare = state.rooms.emplace(&receive, std::move(memory)).first;
  }
  if (const DeviceMemory& memory = spare->second) {
    if (const auto ticket = ticket_for(lane, channel, memory.buffer(), Share::at_once)) {
      return send_room(channel, receive, memory.buffer(), *ticket);
    }
  }
  state.rooms.erase(spare);
  leave_pulls(channel, receive);
  send_accept(lane, channel, receive);
  return true;
}

void on_room(Lane& lane, Channel& channel, const ipc::Cell& cell) {
  const auto& frame = body_of<RoomFrame>(cell);
  Request& send = RequestPool::at(frame.sender);
  if (send.stage == Stage::offered) begin_moving(channel, send, frame.total, frame.receiver);
  if (!fill_room(lane, channel, cell, send.buffer)) return push_on(lane, channel, send);
  send.moved += frame.length;
  lane.tell(channel, FrameKind::filled, DataFrame{frame.offset, frame.length, frame.receiver});
  if (send.moved == send.length) complete_send(lane, channel, send);
}

void on_filled(Lane& lane, Channel& channel, const DataFrame& frame) {
  Request& receive = RequestPool::at(frame.receiver);
  const bool last = frame.offset + frame.length == receive.length;
  auto& rooms = state_of(lane).rooms;
  if (const auto spare = rooms.find(&receive); spare != rooms.end()) {
    copy(receive.buffer, frame.offset, spare->second.buffer(), 0, frame.length);
    if (last) rooms.erase(spare);
  }
  count_pushed(lane, channel, receive, frame.length);
  if (!last) join_pulls(lane, channel, receive);
}

void drop_device_work(const Request& request) {
  if (request.buffer.on_device()) state_of(*request.lane).forget(request);
}

void pack_from_device(const Request& send, std::byte* payload, Bytes length) {
  Conveyor* const conveyor = conveyor_for(send, Direction::pack, send.moved, length, send.limit);
  if (conveyor == nullptr) return send.buffer.pack(send.moved, payload, length);
  conveyor->convey({payload, length}, 0, length);
  if (send.moved + length == send.limit) state_of(*send.lane).forget(send);
}

void store_on_device(const Request& receive, Bytes offset, const std::byte* payload, Bytes length) {
  const Bytes end = std::min(receive.size, receive.buffer.size());
  length = std::min(length, end - offset);
  if (length <= 0) return;
  LaneState& state = state_of(*receive.lane);
  state.rooms.erase(&receive);  // the sender could not reach it
  if (payload == nullptr && !state.conveyors.contains(&receive)) return;
  Conveyor* const conveyor = conveyor_for(receive, Direction::unpack, offset, length, end);
  if (conveyor == nullptr) return receive.buffer.unpack(offset, payload, length);
  if (payload != nullptr) conveyor->convey({payload, length}, 0, length);
  if (payload != nullptr && offset + length < end) return;
  conveyor->flush();
  state.forget(receive);
}

}  // namespace weft
