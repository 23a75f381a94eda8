// Encodes and decodes protobuf-c messages, one in each packet.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include <cstring>
#include <memory>
#include <string>

#include "ipc/socket.hpp"

namespace weft::ipc {

struct FreeMessage {
  void operator()(void* message) const {
    protobuf_c_message_free_unpacked(static_cast<ProtobufCMessage*>(message), nullptr);
  }
};

template <class Message>
using Unpacked = std::unique_ptr<Message, FreeMessage>;

inline std::vector<std::uint8_t> pack(const ProtobufCMessage& message) {
  std::vector<std::uint8_t> bytes(protobuf_c_message_get_packed_size(&message));
  protobuf_c_message_pack(&message, bytes.data());
  return bytes;
}

// Encodes an `envelope` that holds only `part`. The envelope is a oneof, with one field of the part's type.
inline std::vector<std::uint8_t> enclose(const ProtobufCMessageDescriptor& envelope, const ProtobufCMessage& part) {
  const ProtobufCFieldDescriptor* field = envelope.fields;
  while (field->descriptor != part.descriptor) ++field;
  std::vector<std::byte> storage(envelope.sizeof_message);
  protobuf_c_message_init(&envelope, storage.data());
  const void* const address = &part;
  std::memcpy(&storage[field->offset], static_cast<const void*>(&address), sizeof address);
  std::memcpy(&storage[field->quantifier_offset], &field->id, sizeof field->id);

  return pack(*reinterpret_cast<const ProtobufCMessage*>(storage.data()));
}

// protobuf-c wants pointers to mutable fields, though packing only reads them.
inline char* text_field(const std::string& text) { return const_cast<char*>(text.c_str()); }
inline ProtobufCBinaryData bytes_field(std::string_view bytes) {
  return {bytes.size(), reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()))};
}
inline std::string_view view_of(ProtobufCBinaryData bytes) {
  return {reinterpret_cast<const char*>(bytes.data), bytes.len};
}

// Null if the packet is empty or malformed.
template <class Message>
Unpacked<Message> unpack(const Packet& packet, Message* (*generated)(ProtobufCAllocator*, size_t, const uint8_t*)) {
  return Unpacked<Message>(packet.bytes.empty() ? nullptr
                                                : generated(nullptr, packet.bytes.size(), packet.bytes.data()));
}

// For a repeated field of messages.
template <class Message>
std::vector<Message*> pointers_to(std::vector<Message>& messages) {
  std::vector<Message*> pointers;
  pointers.reserve(messages.size());
  for (Message& message : messages) pointers.push_back(&message);
  return pointers;
}

}  // namespace weft::ipc
