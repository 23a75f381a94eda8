// The PSM2 transport: an endpoint is a mailbox at the process's hub.
#include <stdexcept>

#include "plugins/transport/psm2/hub.hpp"

namespace weft::psm2 {
namespace {

// PSM2 blocks when a peer's queue in shared memory is full, for ever if that peer has died. The queue has 256 packets,
// of which a message takes up to two.
constexpr std::uint32_t credits = 16;

// Opens are never concurrent.
constinit Hub* hub = nullptr;

struct Address {
  psm2_epid_t id;
  std::uint64_t mailbox;
};

struct Destination final : fabric::Route {
  Destination(psm2_epaddr_t peer, std::uint64_t mailbox) : peer(peer), mailbox(mailbox) {}

  psm2_epaddr_t peer;
  std::uint64_t mailbox;
};

class Mailbox final : public fabric::Endpoint {
 public:
  explicit Mailbox(fabric::Listener& listener) : listener_(listener) { limits_ = {hub->longest_message(), credits}; }
  Mailbox(const Mailbox&) = delete;
  ~Mailbox() override { shut(); }

  std::string open() override {
    const Address address{hub->id(), number_ = hub->open_mailbox()};
    return {reinterpret_cast<const char*>(&address), sizeof address};
  }
  void shut() override { hub->close_mailbox(number_); }

  std::unique_ptr<fabric::Route> reach(std::string_view bytes) override {
    Address address{};
    if (bytes.size() != sizeof address) throw std::runtime_error("the peer's address is not one of PSM2");
    std::memcpy(&address, bytes.data(), sizeof address);
    return std::make_unique<Destination>(hub->connect(address.id), address.mailbox);
  }
  bool send(fabric::Route& route, fabric::Parts message) override {
    const auto& destination = static_cast<Destination&>(route);
    if (const char* failure = hub->send(destination.peer, destination.mailbox, message)) listener_.fail(route, failure);
    return true;
  }
  // The hub's buffers outlast a mailbox.
  bool is_sending() const override { return false; }
  unsigned poll() override {
    hub->exchange(number_, letters_);
    for (const Letter& letter : letters_) listener_.receive({letter.bytes.get(), letter.size}, {});
    return letters_.size();
  }

 private:
  fabric::Listener& listener_;
  std::uint64_t number_ = 0;
  std::list<Letter> letters_;
};

class Mailboxes final : public fabric::Network {
  std::unique_ptr<fabric::Endpoint> make_endpoint(fabric::Listener& listener, Use /*use*/) override {
    return std::make_unique<Mailbox>(listener);
  }
};

std::unique_ptr<fabric::Network> open_network(const weft_host& /*host*/, const weft_transport_setup& setup) {
  if (hub == nullptr) hub = new Hub(setup);
  return std::make_unique<Mailboxes>();
}

}  // namespace
}  // namespace weft::psm2

WEFT_PLUGIN_ENTRY(transport, host) { return weft::fabric::start(host, weft::psm2::open_network); }
