// Lane is one lane's endpoint, made on first use, and its session with each peer.
//
// lane.cpp polls and sleeps, and meeting.cpp begins and ends sessions. Either side may say hello, also both at once,
// and a hello with a higher number ends the session before it.
#pragma once

#include <deque>
#include <map>

#include "plugins/transport/fabric/desk.hpp"
#include "plugins/transport/fabric/session.hpp"

namespace weft::fabric {

struct Peer {
  weft_peer name;
  std::uint32_t index;  // the low half of its cookies
  std::optional<Whereabouts> introduced;
  std::pair<std::uint64_t, std::uint64_t> heard;  // the incarnation and session of its latest hello
  std::optional<Greeting> waiting;                // a hello for when the present session has ended
  std::uint32_t losses = 0;

  std::unique_ptr<Session> session;
  // These are of that session.
  Whereabouts partner;
  std::uint64_t number = 0;
  std::uint64_t cookie = 0;
  bool met = false;   // `heard` is its other half
  bool left = false;  // it has failed, and the library and the partner have been told
  bool unwanted = false;
  std::uint32_t unanswered_looks = 0;
  ipc::Nanoseconds deadline = 0;  // for its transfers to end

  bool active = false;
  bool watched = false;
};

class Lane : Listener {
 public:
  // Throws std::system_error.
  Lane(Network& network, Desk& desk, std::uint32_t index);
  Lane(const Lane&) = delete;
  virtual ~Lane() = default;

  void introduce(weft_peer name, std::string_view address);
  weft_outcome post(weft_peer name, const weft_frame& frame);
  void disconnect(weft_peer name);
  bool poll(weft_transport_events& events);
  int descriptor() const { return epoll_.get(); }
  ipc::Nanoseconds arm();
  void close();

  weft_remote_reach reach() const { return reach_; }
  // Null if it cannot be opened.
  Endpoint* endpoint_for_regions();
  void withdraw(weft_region* region) const { surroundings_.endpoint->withdraw(region); }
  weft_outcome access(weft_peer name, const Access& access);

 private:
  void receive(ByteSpan message, const Cargo& given) override;
  void receive_any(Peer* peer, const Prefix& prefix, ByteSpan body, const Cargo& given);
  void finish(Transfer& transfer, const char* failure) override;
  void fail(Route& route, const char* cause) override;

  Peer& find(weft_peer name) { return latest_ != nullptr && latest_->name == name ? *latest_ : look_up(name); }
  Peer& look_up(weft_peer name);
  template <class Use>
  weft_outcome use_session(weft_peer name, Use use);
  void activate(Peer& peer);
  void watch(Peer& peer);
  void conclude_finished();
  void take_mail();
  bool advance_active();
  void keep_time();
  void rouse();
  void listen_to_endpoint(bool listen);
  ipc::Nanoseconds blind_wait(ipc::Nanoseconds now) const;

  void open_endpoint();
  void shut_endpoint(std::string_view cause);
  void forget(weft_peer name);
  void dial(Peer& peer);
  void dial_again(Peer& peer);
  void begin(Peer& peer, const Whereabouts& partner);
  void greet(Peer& peer, Greeting::Kind kind, std::uint64_t answered = 0);
  void take(Greeting greeting);
  void take_hello(Peer& peer, Greeting hello);
  void abort(Peer& peer, std::string_view cause);
  void leave(Peer& peer);
  bool try_to_end(Peer& peer);

  Network& network_;
  Desk& desk_;
  const std::uint32_t index_;
  const weft_remote_reach reach_ = network_.reach();
  Surroundings surroundings_;
  std::string address_;  // empty unless the endpoint is open
  ipc::Descriptor epoll_;

  std::vector<std::unique_ptr<Peer>> peers_;
  std::map<weft_peer, Peer*> by_name_;
  std::vector<Peer*> vacant_;
  Peer* latest_ = nullptr;
  std::uint64_t sessions_ = 0;
  std::vector<Peer*> active_;  // those with output, or with a session that has failed
  std::vector<Peer*> advancing_;
  std::vector<Peer*> watched_;  // those with something under way
  std::deque<Transfer*> finished_;

  bool armed_ = false;
  bool listening_ = false;
  bool moved_ = false;  // since it was last armed
  std::uint32_t polls_ = 0;
  ipc::Nanoseconds moved_at_ = 0;
  ipc::Nanoseconds greeted_at_ = 0;
  ipc::Nanoseconds serve_at_ = 0;
  ipc::Nanoseconds look_at_ = 0;
};

}  // namespace weft::fabric
