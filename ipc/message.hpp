// Sends and receives protobuf-c messages, one in each packet.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include <memory>

#include "ipc/socket.hpp"

namespace weft::ipc {

struct FreeMessage {
  void operator()(void* message) const {
    protobuf_c_message_free_unpacked(static_cast<ProtobufCMessage*>(message), nullptr);
  }
};

template <class Message>
using Unpacked = std::unique_ptr<Message, FreeMessage>;

inline bool send_message(int socket, const ProtobufCMessage& message, int attachment = -1) {
  std::vector<std::uint8_t> bytes(protobuf_c_message_get_packed_size(&message));
  protobuf_c_message_pack(&message, bytes.data());
  return send_packet(socket, bytes, attachment);
}

// Null if the packet is empty or malformed.
template <class Message>
Unpacked<Message> unpack(const Packet& packet, Message* (*generated)(ProtobufCAllocator*, size_t, const uint8_t*)) {
  return Unpacked<Message>(packet.bytes.empty() ? nullptr
                                                : generated(nullptr, packet.bytes.size(), packet.bytes.data()));
}

}  // namespace weft::ipc
