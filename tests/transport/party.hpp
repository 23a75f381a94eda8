// Party plays one rank over an open transport, and records all that its first lane is told.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <string>

#include "kernel/host/transport.hpp"

namespace weft::test {

constexpr int lanes = 8;

struct Frame {
  std::string head;
  std::string payload;

  friend auto operator<=>(const Frame&, const Frame&) = default;
  friend void PrintTo(const Frame& frame, std::ostream* out) {
    *out << frame.head.size() << '+' << frame.payload.size();
  }
};

std::string noise(std::size_t size, std::mt19937_64& random);
// Mostly small, some of any size that is allowed.
Frame random_frame(std::mt19937_64& random);

// The folder of the test plugins.
std::string test_folder();
// A folder of the plugin path that is this run's own.
const std::string& scratch_folder();
TransportChoice choose(std::string_view request);
// The choice, as if its descriptor had other defaults. `settings` are by their full names.
TransportChoice with_settings(const TransportChoice& choice, const std::map<std::string, std::string>& settings);
// TCP behind the plugin in troubled.c.
Plugin troubled(const std::string& trouble);
TransportSetup setup_for(int rank);

// One lane's traffic.
class Talker : public PortEvents {
 public:
  virtual ~Talker() = default;

  // Queues the frame, for step() to post.
  void send(const Talker& to, Frame frame) { outbox[to.name].push_back(std::move(frame)); }
  virtual bool step();
  bool idle() const;

  weft_landing arrived(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) override;
  void landed(ProcessName peer, std::uint64_t token) override;
  void sent(ProcessName peer, std::uint64_t token) override;
  void broken(ProcessName peer, std::string_view cause) override;
  bool has_place(ProcessName /*peer*/, std::span<const std::byte> /*head*/, std::uint32_t /*payload_size*/) override {
    return overlaps_landings;
  }

  ProcessName name{};
  Port* port = nullptr;
  std::map<ProcessName, std::deque<Frame>> outbox;
  std::map<std::uint64_t, std::pair<ProcessName, Frame>> leaving;
  std::map<std::uint64_t, Frame> landing;
  std::vector<Frame> received;
  std::vector<ProcessName> senders;  // of each received frame
  std::vector<std::string> causes;
  bool drops_payloads = false;
  bool overlaps_landings = false;
  void* fixed_place = nullptr;  // for every payload, in place of its frame's
  std::function<void(ProcessName)> on_arrival;

 private:
  bool post(ProcessName peer, Frame& frame);

  std::uint64_t tokens_ = 0;
};

class Party : public Talker {
 public:
  Party(const TransportChoice& choice, const TransportSetup& setup);
  Party(const TransportChoice& choice, int rank) : Party(choice, setup_for(rank)) {}

  void meet(const Party& other) const { port->introduce(other.name, other.transport->address()); }

  std::unique_ptr<Transport> transport;
};

// Steps the talkers until `done`, and says whether that came within ten seconds.
[[nodiscard]] bool run(const std::vector<Talker*>& talkers, const std::function<bool()>& done);
void run_for(const std::vector<Talker*>& talkers, ipc::Nanoseconds time);
// Introduces the two, and has a frame go each way. It leaves no record.
[[nodiscard]] bool converse(Party& first, Party& second);

std::size_t open_descriptors(pid_t process);
std::string contents_of(const std::string& path);
bool has(std::string_view text, std::string_view part);

}  // namespace weft::test
