// Wire is a connection between two agents, which carries parcels in order, encrypted. Sending never waits.
#pragma once

#include <memory>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/tree/key.hpp"
#include "tools/mpiexec/tree/parcel.hpp"

namespace weft::launch {

class Wire : public std::enable_shared_from_this<Wire> {
 public:
  // They are called from the loop. Either may drop the wire, or give it other events.
  struct Events {
    std::function<void(const Parcel&)> heard;
    std::function<void(const std::string& cause)> broken;  // the last call, also if the other end has just closed it
    std::size_t largest_parcel = 256 << 20;
  };
  struct Keys {
    Key peer;  // its public key
    Key sending;
    Key receiving;
  };

  // Gate makes wires, after the handshake that gives the keys.
  Wire(EventLoop& loop, ipc::Descriptor socket, const Keys& keys);
  Wire(const Wire&) = delete;
  ~Wire() { loop_.forget(socket_.get()); }

  // Proven, once a parcel has been heard.
  const Key& peer() const { return keys_.peer; }
  // Without events, what comes is kept for those that are given later.
  void listen(Events events);
  void send(const Parcel& parcel);

 private:
  // Calls the method from the loop, if the wire is still there.
  void soon(void (Wire::*method)());
  void flush();
  void receive();
  void deliver();
  // Tells whether there was a whole parcel.
  bool take(Parcel& parcel);
  void shut(std::string cause);

  EventLoop& loop_;
  ipc::Descriptor socket_;
  Keys keys_;
  Events events_;
  std::string cause_;       // why the socket was shut
  std::uint64_t sent_ = 0;  // these counts are the nonces
  std::uint64_t received_ = 0;
  std::vector<std::uint8_t> outgoing_;
  std::size_t written_ = 0;
  bool awaits_room_ = false;
  std::vector<std::uint8_t> incoming_;
  std::size_t taken_ = 0;
};

}  // namespace weft::launch
