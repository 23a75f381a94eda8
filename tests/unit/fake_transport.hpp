// FakeNetwork joins two ports in one process, and does all to their frames that a transport may: it refuses, delays,
// reorders, duplicates and loses them, as a seed decides.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "kernel/host/transport.hpp"

namespace weft::testing {

constexpr JobId fake_job{7};

class FakeNetwork {
 public:
  // Chances are in percent.
  struct Faults {
    int refuse = 0;
    int reorder = 0;
    int duplicate = 0;
    int copy = 0;     // a payload, which is then not in use
    int cut = 0;      // at each frame boundary
    int cut_at = -1;  // and at the one with this number
    bool answers_fast = false;
  };

  FakeNetwork(std::uint64_t seed, Faults faults) : faults(faults), random_(seed) {}

  // The ports of ranks 0 and 1.
  Port& port(int rank) { return ends_[rank]; }
  int boundaries() const { return boundaries_; }
  int frames_taken() const { return frames_taken_; }
  bool idle() const;

  Faults faults;
  // Sees each head as it is posted.
  std::function<void(std::vector<std::byte>&)> tamper;

 private:
  struct Flight {
    std::vector<std::byte> head;
    // Mostly not copied, so that a payload that is given back too soon arrives spoiled.
    const std::byte* payload;
    std::uint32_t payload_size;
    std::uint64_t token;
    std::shared_ptr<std::vector<std::byte>> copy;
    bool announced = false;
    weft_landing landing{};
  };

  struct End final : Port {
    End(FakeNetwork& network, int rank) : network(network), rank(rank) {
      if (network.faults.answers_fast) advice_.longest_copied = 12 << 10;
    }

    void introduce(ProcessName /*peer*/, std::string_view /*address*/) override { introduced = true; }
    weft_outcome post(ProcessName peer, const weft_frame& frame) override;
    void disconnect(ProcessName peer) override;
    int poll(PortEvents& events) override;
    int descriptor() const override { return -1; }
    ipc::Nanoseconds arm() override { return 0; }

    End& other() const { return network.ends_[1 - rank]; }
    void deliver(PortEvents& events, ProcessName peer);

    FakeNetwork& network;
    int rank;
    bool introduced = false;
    bool broken = false;  // and not yet told so
    std::vector<Flight> incoming;
    std::vector<std::uint64_t> sent;
  };

  bool chance(int percent) { return static_cast<int>(random_() % 100) < percent; }
  void cut();

  std::mt19937_64 random_;
  std::array<End, 2> ends_{End(*this, 0), End(*this, 1)};
  int boundaries_ = 0;
  int frames_taken_ = 0;
};

}  // namespace weft::testing
