// Parcel is one message between agents, with the hosts that it travels between.
#pragma once

#include <functional>
#include <unordered_map>

#include "ipc/message.hpp"
#include "schemas/tree.pb-c.h"

namespace weft::launch {

struct Parcel {
  // `content` is one of the kinds of weft.tree.Parcel.
  explicit Parcel(const ProtobufCMessage& content, int from = 0, int to = 0)
      : from(from), to(to), bytes(ipc::enclose(weft__tree__parcel__descriptor, content)) {}
  Parcel() = default;

  // Null if it is malformed.
  ipc::Unpacked<Weft__Tree__Parcel> open() const {
    return ipc::Unpacked<Weft__Tree__Parcel>(weft__tree__parcel__unpack(nullptr, bytes.size(), bytes.data()));
  }

  std::int32_t from = 0;
  std::int32_t to = 0;
  std::vector<std::uint8_t> bytes;
};

// Dispatcher calls the handler that was set for a parcel's kind, with its content and then the `Context`.
template <class... Context>
class Dispatcher {
 public:
  // As in on<Weft__Tree__Text>(weft__tree__text__descriptor, [](const Weft__Tree__Text& text, int from) {}).
  template <class Message, class Handler>
  void on(const ProtobufCMessageDescriptor& kind, const Handler& handler) {
    handlers_[&kind] = [handler](const ProtobufCMessage& content, Context... context) {
      handler(reinterpret_cast<const Message&>(content), std::move(context)...);
    };
  }

  // Tells whether the parcel was well formed and had a handler.
  bool dispatch(const Parcel& parcel, Context... context) const {
    const auto opened = parcel.open();
    if (!opened || opened->kind_case == WEFT__TREE__PARCEL__KIND__NOT_SET) return false;
    // The kinds share one place in the union, and each begins with its base.
    const ProtobufCMessage& content = opened->knock->base;
    const auto handler = handlers_.find(content.descriptor);
    if (handler == handlers_.end()) return false;
    handler->second(content, std::move(context)...);
    return true;
  }

 private:
  std::unordered_map<const ProtobufCMessageDescriptor*, std::function<void(const ProtobufCMessage&, Context...)>>
      handlers_;
};

}  // namespace weft::launch
