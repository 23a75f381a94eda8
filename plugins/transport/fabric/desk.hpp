// Desk is the one endpoint whose address is published. It carries only greetings, in which lanes give each other the
// addresses of their own endpoints. So a lane needs none until it is used, shares no lock while it carries frames, and
// can replace its endpoint at any time.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "ipc/descriptor.hpp"
#include "ipc/peer_name.hpp"
#include "plugins/transport/fabric/greeting.hpp"

namespace weft::fabric {

// No library says when it has resources again.
constexpr ipc::Nanoseconds retry_period = 200 * ipc::microsecond;

// Any lane's thread may use it.
class Desk final : Listener {
 public:
  // Throws std::runtime_error.
  Desk(Network& network, const weft_transport_setup& setup);
  Desk(const Desk&) = delete;
  ~Desk() { close(); }

  std::string address() const { return own_.encode(secret_); }
  std::optional<Whereabouts> read_address(std::string_view bytes) const { return Whereabouts::decode(bytes, secret_); }

  // Fills in the sender and the addressee. A failure comes back as mail.
  void send(weft_peer peer, const Whereabouts& to, Greeting greeting);
  void forget(weft_peer peer);
  // Sends and receives, and leaves the descriptor armed. Gives the time within which to call it again.
  ipc::Nanoseconds serve();
  int descriptor() const { return endpoint_->descriptor(); }
  // Gives the last greetings a moment to leave.
  void close();

  // An eventfd that is written when the lane gets mail.
  int bell(std::uint32_t lane) const { return mailboxes_[lane].bell.get(); }
  bool has_mail(std::uint32_t lane) const { return mailboxes_[lane].full.load(std::memory_order_acquire); }
  std::vector<Greeting> collect(std::uint32_t lane);

 private:
  struct Mailbox {
    ipc::Descriptor bell;
    std::atomic<bool> full = false;
    std::vector<Greeting> mail;
  };
  struct Contact {
    std::unique_ptr<Route> route;
    std::deque<std::string> unsent;
    ipc::Nanoseconds deadline = 0;  // for the first of them
    std::string failure;
  };
  using Contacts = std::map<std::pair<weft_peer, std::uint64_t>, Contact>;  // by name and incarnation

  void receive(ByteSpan message, const Cargo& cargo) override;
  void finish(Transfer& /*transfer*/, const char* /*failure*/) override {}
  void fail(Route& route, const char* cause) override;

  void flush();
  void flush(Contact& contact);
  void deliver(std::uint32_t lane, Greeting greeting);

  const weft_peer self_;
  const Secret secret_;
  Whereabouts own_;
  std::mutex mutex_;
  std::vector<Mailbox> mailboxes_;
  std::unique_ptr<Endpoint> endpoint_;
  Contacts contacts_;
  bool unsettled_ = false;  // some contact has unsent greetings, or has failed
};

}  // namespace weft::fabric
