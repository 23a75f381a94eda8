#include "tools/mpiexec/tree/dial.hpp"

#include <algorithm>
#include <cstring>
#include <list>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"
#include "tools/mpiexec/tree/tcp.hpp"

namespace weft::launch {
namespace {

// An address that swallows packets must not hold up the next, but the first that works should be the one in use.
constexpr Seconds head_start{0.1};

// One address of a card, being dialled.
class Attempt {
 public:
  Attempt(EventLoop& loop, const Identity& identity, const Card& card, const std::string& address, Seconds patience)
      : loop_(loop), identity_(identity), expected_(card.key), hello_(Hello::from(identity)) {
    const Endpoint endpoint = endpoint_of(address, card.port);
    socket_ = open_socket(endpoint->ai_family, patience);
    if (!socket_ || (connect(socket_.get(), endpoint->ai_addr, endpoint->ai_addrlen) != 0 && errno != EINPROGRESS)) {
      fail(std::strerror(errno));
      return;
    }
    loop_.watch(socket_.get(), [this] { greeted_ ? hear() : greet(); }, EPOLLOUT);
  }
  Attempt(const Attempt&) = delete;
  ~Attempt() { loop_.forget(socket_.get()); }

  bool under_way() const { return bool(socket_); }

  std::shared_ptr<Wire> wire;
  std::string cause = "no answer";

 private:
  void greet() {
    greeted_ = write_whole(socket_, hello_);
    if (!greeted_) return errno == EAGAIN ? void() : fail(std::strerror(errno));
    await<HelloBack>(socket_);
    loop_.rewatch(socket_.get(), EPOLLIN);
  }

  void hear() {
    HelloBack answer{};
    const Reading reading = read_whole(socket_, answer);
    if (reading != Reading::done) return reading == Reading::early ? void() : fail(std::strerror(errno));
    const std::optional<Wire::Keys> keys = check_answer(identity_, expected_, hello_, answer);
    if (!keys) return fail("another program answered");
    loop_.forget(socket_.get());
    wire = std::make_shared<Wire>(loop_, std::move(socket_), *keys);
  }

  void fail(const char* why) {
    cause = why;
    loop_.forget(socket_.get());
    socket_.reset();
  }

  EventLoop& loop_;
  const Identity& identity_;
  Key expected_;
  Hello hello_;
  ipc::Descriptor socket_;
  bool greeted_ = false;
};

}  // namespace

std::shared_ptr<Wire> dial(EventLoop& loop, const Card& card, Seconds patience, const Identity& identity) {
  std::list<Attempt> attempts;
  for (const std::string& address : card.addresses) {
    attempts.emplace_back(loop, identity, card, address, patience);
    const auto answered = [&] {
      return std::ranges::find_if(attempts, [](const Attempt& each) { return bool(each.wire); });
    };
    loop.run_until([&] { return answered() != attempts.end() || std::ranges::none_of(attempts, &Attempt::under_way); },
                   attempts.size() < card.addresses.size() ? head_start : patience);
    if (answered() != attempts.end()) return answered()->wire;
  }
  std::vector<std::string> causes;
  for (const Attempt& attempt : attempts) {
    causes.push_back(fmt::format("{} ({})", card.addresses[causes.size()], attempt.cause));
  }
  throw Failure{exit_status::failed, fmt::format("{} cannot connect to port {} of {}. Is a firewall in the way?",
                                                 host_name(), card.port, join(causes, " or "))};
}

}  // namespace weft::launch
