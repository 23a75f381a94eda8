// A door joins a packet socket on each of two hosts by a wire.
#include <sodium.h>
#include <unistd.h>

#include <array>
#include <list>

#include "tools/broker/errands.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/plan/options.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::broker {

using launch::EventLoop;
using launch::Wire;

namespace {

// As the environment gives them to mpiexec, since a firewall may leave only some ports open.
launch::GateSettings gate_settings() { return launch::parse_options(std::array{std::string("program")}).gate; }

// An end whose socket has closed says an empty text, and the other end then drops the wire, having heard all before it.
class Relay {
 public:
  Relay(EventLoop& loop, ipc::Descriptor socket, std::shared_ptr<Wire> wire)
      : loop_(loop), socket_(std::move(socket)), wire_(std::move(wire)) {
    loop_.watch(socket_.get(), [this] { pass_on(); });
    wire_->listen({.heard = [this](const launch::Parcel& parcel) { deliver(text_of(parcel)); },
                   .broken = [this](const std::string& /*cause*/) { over_ = true; },
                   .largest_parcel = 2 * ipc::largest_packet});
  }
  Relay(const Relay&) = delete;
  ~Relay() { loop_.forget(socket_.get()); }

  bool is_over() const { return over_; }

 private:
  void pass_on() {
    const ipc::Packet packet = ipc::receive_packet(socket_.get(), ipc::Wait::no);
    if (packet.closed) loop_.forget(socket_.get());
    if (packet.closed || !packet.bytes.empty()) say(*wire_, std::string(packet.bytes.begin(), packet.bytes.end()));
  }

  // The leaders take turns, so the one that this is for is reading.
  void deliver(const std::string& text) {
    over_ |= text.empty();
    if (!over_) ipc::send_packet(socket_.get(), {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  }

  EventLoop& loop_;
  ipc::Descriptor socket_;
  std::shared_ptr<Wire> wire_;
  bool over_ = false;
};

}  // namespace

void say(Wire& wire, std::string_view text) {
  Weft__Tree__Text message = WEFT__TREE__TEXT__INIT;
  message.text = ipc::bytes_field(text);
  wire.send(launch::Parcel(message.base));
}

std::string text_of(const launch::Parcel& parcel) {
  const auto opened = parcel.open();
  return std::string(opened && opened->kind_case == WEFT__TREE__PARCEL__KIND_TEXT ? ipc::view_of(opened->text->text)
                                                                                  : "");
}

std::unique_ptr<launch::Gate> open_gate(EventLoop& loop, const std::string& token,
                                        const std::function<void(std::shared_ptr<Wire>)>& welcome) {
  if (launch::own_addresses().empty()) return nullptr;
  auto gate = std::make_unique<launch::Gate>(loop, gate_settings());
  gate->on<Weft__Tree__Text>(weft__tree__text__descriptor,
                             [token, welcome](const Weft__Tree__Text& shown, std::shared_ptr<Wire> wire) {
                               if (shown.text.len != token.size()) return;
                               if (sodium_memcmp(shown.text.data, token.data(), token.size()) == 0)
                                 welcome(std::move(wire));
                             });
  return gate;
}

std::shared_ptr<Wire> knock(EventLoop& loop, const std::string& card, const std::string& token) {
  const std::optional<launch::Card> parsed = launch::Card::parse(card);
  if (!parsed) throw launch::Failure{launch::exit_status::failed, "the port's name has no network address in it"};
  std::shared_ptr<Wire> wire = launch::dial(loop, *parsed, launch::GateSettings().patience);
  say(*wire, token);
  return wire;
}

void keep_door(Words words) {
  EventLoop loop;
  std::list<Relay> relays;
  auto gate = open_gate(loop, words[1], [&](std::shared_ptr<Wire> wire) {
    ipc::Connection port = ipc::connect_to(words[0]);
    if (port.socket) relays.emplace_back(loop, std::move(port.socket), std::move(wire));
  });
  answer(gate ? gate->card().text() : "");
  loop.watch(rank_socket(), [&] {
    loop.forget(rank_socket());
    gate.reset();
  });
  // The last caller may not have heard all that was said before the port was closed.
  while (gate || !relays.empty()) {
    loop.run_once();
    relays.remove_if([](const Relay& relay) { return relay.is_over(); });
  }
}

void dial_door(Words words) {
  EventLoop loop;
  const Relay relay(loop, ipc::Descriptor(dup(rank_socket())), knock(loop, words[0], words[1]));
  answer();
  while (!relay.is_over()) loop.run_once();
}

}  // namespace weft::broker
