// Wire is a connection between two agents, which carries parcels in order, encrypted. Sending never waits.
#pragma once

#include <memory>

#include "tools/mpiexec/card.hpp"
#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/parcel.hpp"

namespace weft::launch {

class Wire : public std::enable_shared_from_this<Wire> {
 public:
  // Either may drop the wire, or give it other events.
  struct Events {
    std::function<void(const Parcel&)> heard;
    std::function<void(const std::string& cause)> broken;  // the last call, also if the other end has just closed it
  };
  struct Keys {
    Key peer;  // its public key
    Key sending;
    Key receiving;
  };

  // Gate makes wires, after the handshake that gives the keys.
  Wire(EventLoop& loop, ipc::Descriptor socket, const Keys& keys);
  Wire(const Wire&) = delete;
  ~Wire();

  // Proven, once a parcel has been heard.
  const Key& peer() const { return keys_.peer; }
  // Nothing is heard before this is called.
  void listen(Events events);
  void send(const Parcel& parcel);
  // Whether the system has taken all that was sent.
  bool flushed() const { return outgoing_.empty(); }

 private:
  void flush();
  void receive();
  // Tells whether there was a whole parcel.
  bool take_parcel();
  void fail(const std::string& cause);

  EventLoop& loop_;
  ipc::Descriptor socket_;
  Keys keys_;
  Events events_;
  std::uint64_t sent_ = 0;  // these counts are the nonces
  std::uint64_t received_ = 0;
  std::vector<std::uint8_t> outgoing_;
  std::size_t written_ = 0;
  std::vector<std::uint8_t> incoming_;
  std::size_t taken_ = 0;
};

}  // namespace weft::launch
