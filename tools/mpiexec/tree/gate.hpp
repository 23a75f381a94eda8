// Gate is an agent's TCP port, and makes its wires. Each end of a wire proves that it holds the secret half of its
// public key. The dialler knows from a card which key to expect; whether the caller's key is welcome is up to the
// handler of its first parcel. A job of one host has no gate.
#pragma once

#include <list>

#include "tools/mpiexec/tree/dial.hpp"
#include "tools/mpiexec/tree/gate_settings.hpp"

namespace weft::launch {

class Gate {
 public:
  // Throws a Failure if no port can be opened.
  Gate(EventLoop& loop, GateSettings settings);
  Gate(const Gate&) = delete;
  ~Gate();

  // Sets the handler of a kind of first parcel: [](const Message&, std::shared_ptr<Wire> wire) {}. If it wants the
  // wire, it keeps it and calls its listen(). Callers wait until there is a handler.
  template <class Message, class Handler>
  void on(const ProtobufCMessageDescriptor& kind, const Handler& handler) {
    handlers_.on<Message>(kind, handler);
    listen();
  }

  const Card& card() const { return card_; }
  // With the identity that the own card shows.
  std::shared_ptr<Wire> dial(const Card& other) { return launch::dial(loop_, other, settings_.patience, identity_); }

 private:
  // A connection that has proven nothing yet.
  struct Caller {
    ipc::Descriptor socket;
    std::shared_ptr<Wire> wire;  // takes over the socket
  };

  void listen();
  void accept();
  void greet(const std::shared_ptr<Caller>& caller);
  void dismiss(const std::shared_ptr<Caller>& caller);

  EventLoop& loop_;
  GateSettings settings_;
  Identity identity_;
  ipc::Descriptor listener_;
  Card card_;
  Dispatcher<std::shared_ptr<Wire>> handlers_;
  std::list<std::shared_ptr<Caller>> callers_;
};

}  // namespace weft::launch
