// A transport in the rank's own process.
#include <malloc.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <list>
#include <mutex>

#include "ipc/blocked_signals.hpp"
#include "kernel/host/environment.hpp"
#include "kernel/host/host.hpp"
#include "kernel/host/library.hpp"
#include "kernel/host/placements.hpp"

namespace weft {
namespace {

// Passes a poll's events on. An exception must not cross the plugin, so it waits here; the event is then lost, which
// the host is told as it is of any loss.
struct Forwarder : weft_transport_events {
  Forwarder() : weft_transport_events{on_arrived, on_landed, on_sent, on_broken, on_has_place} {}

  template <class Call>
  static void forward(weft_transport_events* table, weft_peer peer, Call call) noexcept {
    auto& self = *static_cast<Forwarder*>(table);
    try {
      call(*self.events, to_name(peer));
    } catch (const std::bad_alloc&) {
      self.starved.push_back(to_name(peer));
    }
  }
  static weft_landing on_arrived(weft_transport_events* table, weft_peer peer, const void* head,
                                 std::uint32_t head_size, std::uint32_t payload_size) {
    weft_landing landing{};
    forward(table, peer, [&](PortEvents& events, ProcessName name) {
      landing = events.arrived(name, {static_cast<const std::byte*>(head), head_size}, payload_size);
    });
    return landing;
  }
  static void on_landed(weft_transport_events* table, weft_peer peer, std::uint64_t token) {
    forward(table, peer, [&](PortEvents& events, ProcessName name) { events.landed(name, token); });
  }
  static void on_sent(weft_transport_events* table, weft_peer peer, std::uint64_t token) {
    forward(table, peer, [&](PortEvents& events, ProcessName name) { events.sent(name, token); });
  }
  static void on_broken(weft_transport_events* table, weft_peer peer, const char* cause) {
    forward(table, peer, [&](PortEvents& events, ProcessName name) { events.broken(name, cause); });
  }
  static int on_has_place(weft_transport_events* table, weft_peer peer, const void* head, std::uint32_t head_size,
                          std::uint32_t payload_size) {
    bool answer = false;
    forward(table, peer, [&](PortEvents& events, ProcessName name) {
      answer = events.has_place(name, {static_cast<const std::byte*>(head), head_size}, payload_size);
    });
    return answer ? 1 : 0;
  }

  PortEvents* events = nullptr;
  std::vector<ProcessName> starved;
};

class LocalPort final : public Port {
 public:
  LocalPort(const weft_transport_calls& calls, weft_lane* lane, const weft_transport_advice& advice,
            const Plugin& plugin)
      : calls_(calls), lane_(lane) {
    advice_ = advice;
    takes_device_memory_ = has_capability(plugin, "gpu_buffers");
  }

  void introduce(ProcessName peer, std::string_view address) override {
    calls_.introduce(lane_, to_peer(peer), address.data(), address.size());
  }
  weft_outcome post(ProcessName peer, const weft_frame& frame) override {
    return calls_.post(lane_, to_peer(peer), &frame);
  }
  void disconnect(ProcessName peer) override { calls_.disconnect(lane_, to_peer(peer)); }
  int poll(PortEvents& events) override {
    forwarder_.events = &events;
    return forwarder_.starved.empty() ? calls_.poll(lane_, &forwarder_) : break_starved(events);
  }
  int descriptor() const override { return calls_.descriptor(lane_); }
  ipc::Nanoseconds arm() override { return forwarder_.starved.empty() ? calls_.arm(lane_) : 0; }

  weft_remote_reach reach() const override {
    return calls_.remote_memory != nullptr ? calls_.remote_memory->reach(lane_) : WEFT_NO_REMOTE_MEMORY;
  }
  weft_region* expose(void* base, std::uint64_t size, void* key) override {
    return calls_.remote_memory->expose(lane_, base, size, WEFT_HOST_MEMORY, key);
  }
  void withdraw(weft_region* region) override { calls_.remote_memory->withdraw(lane_, region); }
  weft_outcome write(ProcessName peer, const weft_remote_access& access) override {
    return calls_.remote_memory->write(lane_, to_peer(peer), &access);
  }
  weft_outcome read(ProcessName peer, const weft_remote_access& access) override {
    return calls_.remote_memory->read(lane_, to_peer(peer), &access);
  }
  weft_outcome atomic(ProcessName peer, const weft_remote_access& access, weft_atomic operation, std::uint64_t operand,
                      std::uint64_t expected) override {
    return calls_.remote_memory->atomic(lane_, to_peer(peer), &access, operation, operand, expected);
  }

 private:
  [[gnu::noinline]] int break_starved(PortEvents& events) {
    for (const ProcessName peer : std::exchange(forwarder_.starved, {})) {
      disconnect(peer);
      events.broken(peer, "there was no memory for what came from it");
    }
    return 1;
  }

  const weft_transport_calls& calls_;
  weft_lane* lane_;
  Forwarder forwarder_;
};

// A library and the number of transports that are open on it.
struct Code {
  explicit Code(const std::shared_ptr<const Plugin>& plugin) : plugin(plugin), library(*plugin) {}

  std::shared_ptr<const Plugin> plugin;
  Library library;
  int users = 0;
};

// The mutex also keeps any two opens and closes apart.
struct Loaded {
  void unload_unused() {
    codes.remove_if([](const Code& code) { return code.users == 0 && !code.plugin->never_unload; });
  }

  std::mutex mutex;
  std::list<Code> codes;
};

Loaded& loaded() {
  static auto& instance = *new Loaded;
  return instance;
}

class LocalTransport final : public Transport {
 public:
  LocalTransport(Code& code, const weft_transport_calls& calls, weft_transport* transport,
                 const weft_transport_setup& setup)
      : code_(code), calls_(calls), transport_(transport), address_(WEFT_LARGEST_ADDRESS, '\0') {
    address_.resize(calls.address(transport, address_.data()));
    for (std::uint32_t lane = 0; lane < setup.lanes; ++lane) {
      ports_.emplace_back(calls, calls.lane(transport, lane), *setup.advice, *code.plugin);
    }
    ++code.users;
  }
  ~LocalTransport() override {
    const std::scoped_lock lock(loaded().mutex);
    calls_.close(transport_);
    --code_.users;
    loaded().unload_unused();
    // A library's pools can be hundreds of MiB, which malloc would keep in the heap of each thread that had grown one.
    malloc_trim(0);
  }

  const std::string& address() const override { return address_; }
  Port& port(int lane) override { return ports_[lane]; }

 private:
  Code& code_;
  const weft_transport_calls& calls_;
  weft_transport* transport_;
  std::string address_;
  std::deque<LocalPort> ports_;
};

Result<std::unique_ptr<Transport>> open_on(Code& code, weft_transport_setup setup) {
  weft_transport_advice advice = default_advice;
  setup.advice = &advice;
  const auto* const calls = static_cast<const weft_transport_calls*>(code.library.calls());
  if (calls == nullptr) return fail(MPI_ERR_OTHER, "{}", code.library.failure());
  const ShownEnvironment environment(*code.plugin);
  // The threads that a network library starts must not take the program's signals.
  const ipc::BlockedSignals blocked;
  weft_transport* const transport = calls->open(&setup);
  if (transport == nullptr) return fail(MPI_ERR_OTHER, "{}", take_plugin_explanation());
  return {std::make_unique<LocalTransport>(code, *calls, transport, setup)};
}

}  // namespace

Result<std::unique_ptr<Transport>> open_in_process(const std::shared_ptr<const Plugin>& plugin,
                                                   const weft_transport_setup& setup) {
  const std::scoped_lock lock(loaded().mutex);
  std::list<Code>& codes = loaded().codes;
  const auto holds_endpoint = [&](const Code& code) {
    return code.users > 0 && code.plugin->name == plugin->name && (code.plugin->one_endpoint || plugin->one_endpoint);
  };
  if (std::ranges::any_of(codes, holds_endpoint)) {
    return fail(MPI_ERR_OTHER, "a process can have only one open. Go by way of {}:sidecar or another transport",
                plugin->name);
  }
  auto code = std::ranges::find_if(codes, [&](const Code& each) { return each.library.is_at(plugin->library); });
  if (code == codes.end()) {
    // If it crashes or hangs, let it do so elsewhere.
    weft_transport_setup trial = setup;
    trial.lanes = 1;
    WEFT_TRY(open_in_sidecar(*plugin, trial));
    code = codes.emplace(codes.end(), plugin);
  }
  Result<std::unique_ptr<Transport>> transport = open_on(*code, setup);
  loaded().unload_unused();
  return transport;
}

}  // namespace weft
