// Lane is one lane's listener and connections. Lanes share nothing that changes.
//
// lane.cpp moves frames, and connecting.cpp makes and ends connections. Of two that were dialled at once, the lower
// name's stays: the higher ends its own with a farewell, and sends no more until that is echoed, so order is kept.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "ipc/clock.hpp"
#include "ipc/descriptor.hpp"
#include "plugins/transport/tcp/address.hpp"
#include "plugins/transport/tcp/frame_reader.hpp"
#include "plugins/transport/tcp/frame_writer.hpp"
#include "plugins/transport/tcp/handshake.hpp"

namespace weft::tcp {

struct Peer;

struct Connection {
  bool has_output() const { return !writer.idle() || owes_farewell || receipts_due; }

  enum class Stage : std::uint8_t { greeting, open, closed };

  ipc::Descriptor socket;
  Handshake handshake;
  Peer* peer = nullptr;  // null until one that was accepted has proved itself
  Stage stage = Stage::greeting;
  bool hot = false;              // polled directly, and so out of the epoll set
  bool owes_farewell = false;    // once its writer is idle
  bool receipts_due = false;     // they have waited long enough for a frame to ride on
  std::uint32_t watched = 0;     // what the epoll set waits for
  std::uint32_t cold_reads = 0;  // since it was last hot
  ipc::Nanoseconds heard_at = 0;
  ipc::Nanoseconds deadline = 0;  // of the handshake
  FrameReader reader;
  FrameWriter writer;
  std::optional<std::uint64_t> held;  // the token of a payload that the writer is copying
  std::vector<std::uint64_t> lent;    // the tokens of those that wait for a receipt
  std::list<Connection>::iterator position;
};

struct Peer {
  weft_peer name;
  Connection* main = nullptr;
  Connection* surplus = nullptr;  // the loser of two that were dialled at once
  Connection* dial = nullptr;
  std::string address;
  std::size_t first_choice = 0;  // in the dialling order: what worked last
  std::size_t attempts = 0;
  std::optional<std::size_t> silent;  // the first attempt that was connected, and got no answer
  bool patient = false;               // it has gone back to that one
  std::string failed_attempts;
  std::string failure;  // found, and not yet reported
};

class Lane {
 public:
  // Throws std::system_error.
  Lane(const weft_host& host, const Identity& identity, const Address& own, ipc::Descriptor listener);
  Lane(const Lane&) = delete;
  ~Lane();

  void introduce(weft_peer name, std::string_view address);
  weft_outcome post(weft_peer name, const weft_frame& frame);
  void disconnect(weft_peer name);
  bool poll(weft_transport_events& events);
  int descriptor() const { return epoll_.get(); }
  ipc::Nanoseconds arm();

 private:
  Peer& find(weft_peer name);
  bool poll_cold(weft_transport_events& events);
  bool serve(Connection& connection, weft_transport_events& events);
  bool read(Connection& connection, weft_transport_events& events);
  bool write(Connection& connection, Prefix::Kind kind, const weft_frame& frame = {});
  void take_receipts(Connection& connection, weft_transport_events& events);
  bool flush(Connection& connection, weft_transport_events& events);
  void warm(Connection& connection);
  void cool(Connection& connection);
  void watch(Connection& connection);
  void rouse();

  void forget(weft_peer name);
  void dial(Peer& peer);
  void redial(Peer& peer, std::string_view reason);
  bool accept();
  Connection& add(ipc::Descriptor socket, const Handshake& handshake);
  bool greet(Connection& connection);
  void refuse(Connection& connection, std::string_view reason);
  void establish(Connection& connection);
  void take_farewell(Connection& connection);
  void expire(Connection& connection);
  void close(Connection* connection);
  void close_all(Peer& peer);
  void lose(Peer& peer, std::string_view reason);
  void fail(Peer& peer, std::string cause);
  bool report_failures(weft_transport_events& events);

  const weft_host& host_;
  const Identity identity_;
  const Address& own_;
  ipc::Descriptor listener_;
  ipc::Descriptor epoll_;
  ipc::Descriptor alarm_;  // an eventfd in the set, for news that no socket in the set would tell of
  enum class Sleeper : std::uint8_t { none, armed, roused } sleeper_ = Sleeper::none;

  std::map<weft_peer, Peer> peers_;
  Peer* latest_ = nullptr;
  std::vector<Peer*> failed_;
  std::list<Connection> greeting_;  // by deadline
  std::list<Connection> open_;
  std::list<Connection> closed_;  // until the poll ends, since an event may close the connection that caused it
  std::vector<Connection*> hot_;
  std::size_t strangers_ = 0;

  ipc::Nanoseconds now_ = 0;  // as of this poll
  ipc::Nanoseconds cold_polled_at_ = 0;
  ipc::Nanoseconds cold_busy_at_ = 0;
  ipc::Nanoseconds accept_at_ = WEFT_NO_DEADLINE;
  Lender lender_;
  bool warned_ = false;
  std::unique_ptr<std::byte[]> buffer_;
};

}  // namespace weft::tcp
