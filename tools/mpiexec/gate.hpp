// Gate is an agent's TCP port, and makes its wires. Each end of a wire proves that it holds the secret half of its
// public key. The dialler knows from a card which key to expect; whether the caller's key is welcome is up to the
// handler of its first parcel. A job of one host has no gate until something needs one.
#pragma once

#include <list>

#include "tools/mpiexec/wire.hpp"

namespace weft::launch {

struct GateSettings {
  std::string interface;  // the only one to name on the card; empty for all
  int first_port = 0;     // 0 lets the system choose
  int last_port = 0;
  Seconds patience{30};  // a host that has been silent for so long is dead
};

// Its handlers are set for first parcels: on<M>(descriptor, [](const M&, std::shared_ptr<Wire> wire) {}). One that wants
// the wire keeps it, and calls its listen().
class Gate : public Dispatcher<std::shared_ptr<Wire>> {
 public:
  // The wire is null if the cause says why.
  using Dialled = std::function<void(std::shared_ptr<Wire> wire, const std::string& cause)>;

  // Throws a Failure if no port can be opened.
  Gate(EventLoop& loop, const Identity& identity, GateSettings settings = {});
  Gate(const Gate&) = delete;
  ~Gate();

  const Identity& identity() const { return identity_; }
  const Card& card() const { return card_; }
  // Calls `done` once, from the loop, within the patience.
  void dial(const Card& card, Dialled done);

 private:
  class Caller;
  class Call;

  void listen();
  void accept();

  EventLoop& loop_;
  Identity identity_;
  GateSettings settings_;
  ipc::Descriptor listener_;
  Card card_;
  std::list<std::shared_ptr<Caller>> callers_;  // those that have proven nothing yet, oldest first
  std::list<std::shared_ptr<Call>> calls_;
};

}  // namespace weft::launch
