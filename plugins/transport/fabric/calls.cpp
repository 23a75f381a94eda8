// The side of the plugin contract that the transports over network libraries share.
#include <sched.h>
#include <sodium.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "ipc/process_fence.hpp"
#include "plugins/transport/fabric/lane.hpp"

struct weft_lane final : weft::fabric::Lane {
  using Lane::Lane;

  std::atomic<int> calls_within = 0;
};

struct weft_transport {
  weft_transport(std::unique_ptr<weft::fabric::Network> opened, const weft_transport_setup& setup)
      : network(std::move(opened)), desk(*network, setup) {
    for (std::uint32_t index = 0; index < setup.lanes; ++index) lanes.emplace_back(*network, desk, index);
  }

  void close() {
    for (weft_lane& lane : lanes) lane.close();
    desk.close();
    network.reset();
  }

  std::unique_ptr<weft::fabric::Network> network;
  weft::fabric::Desk desk;
  std::deque<weft_lane> lanes;
  weft_transport* next = nullptr;
};

namespace weft::fabric {
namespace {

constexpr ipc::Nanoseconds time_to_leave = 200 * ipc::millisecond;

constinit const weft_host* host = nullptr;
constinit OpenNetwork* open_network = nullptr;
constinit std::atomic<pid_t> process = 0;
constinit std::atomic<bool> exiting = false;
constinit std::atomic<bool> exit_fences_all = false;
constinit std::mutex opening;
constinit weft_transport* first_open = nullptr;

// A host may poll until its process is gone, but a library tears itself down at exit, right after this has run.
// Closing also removes the library's files.
[[gnu::destructor]] void close_at_exit() {
  if (getpid() != process) return;
  exiting = true;
  const std::lock_guard lock(opening);
  if (first_open != nullptr) ipc::process_fence();
  const ipc::Nanoseconds deadline = ipc::now() + time_to_leave;
  const auto is_in_use = [](const weft_lane& lane) { return lane.calls_within > 0; };
  for (weft_transport* transport = first_open; transport != nullptr; transport = transport->next) {
    for (; std::ranges::any_of(transport->lanes, is_in_use); sched_yield()) {
      if (ipc::now() > deadline) return;
    }
    transport->close();
  }
}

template <class Answer, class Call>
Answer unless_exiting(weft_lane* lane, Answer otherwise, Call call) noexcept {
  const int outer = lane->calls_within.load(std::memory_order_relaxed);
  lane->calls_within.store(outer + 1, std::memory_order_relaxed);
  exit_fences_all ? std::atomic_signal_fence(std::memory_order_seq_cst)
                  : std::atomic_thread_fence(std::memory_order_seq_cst);
  const Answer answer = exiting.load(std::memory_order_relaxed) ? otherwise : call();
  lane->calls_within.store(outer, std::memory_order_release);
  return answer;
}

template <class Call>
void unless_exiting(weft_lane* lane, Call call) noexcept {
  unless_exiting(lane, false, [&] { return call(), true; });
}

weft_transport* open(const weft_transport_setup* setup) try {
  const std::lock_guard lock(opening);
  if (exiting) throw std::runtime_error("the process is ending");
  auto* const transport = new weft_transport(open_network(*host, *setup), *setup);
  transport->next = std::exchange(first_open, transport);
  return transport;
} catch (const std::exception& failure) {
  host->explain_failure(host, failure.what());
  return nullptr;
}

void close(weft_transport* transport) noexcept {
  const std::lock_guard lock(opening);
  if (exiting) return;
  weft_transport** link = &first_open;
  while (*link != transport) link = &(*link)->next;
  *link = transport->next;
  transport->close();
  delete transport;
}

[[gnu::flatten, gnu::hot]] weft_outcome post(weft_lane* lane, weft_peer peer, const weft_frame* frame) noexcept {
  return unless_exiting(lane, WEFT_RETRY, [&] { return lane->post(peer, *frame); });
}

[[gnu::flatten, gnu::hot]] int poll(weft_lane* lane, weft_transport_events* events) noexcept {
  return unless_exiting(lane, 0, [&] { return lane->poll(*events); });
}

weft_outcome access(weft_lane* lane, weft_peer peer, const Access& access) noexcept {
  return unless_exiting(lane, WEFT_RETRY, [&] { return lane->access(peer, access); });
}

constexpr weft_remote_memory_calls remote_memory{
    .expose =
        [](weft_lane* lane, void* base, std::uint64_t size, std::uint32_t /*memory_kind*/, void* key) {
          return unless_exiting<weft_region*>(lane, nullptr, [&] {
            Endpoint* const endpoint = lane->endpoint_for_regions();
            return endpoint != nullptr ? endpoint->expose(base, size, key) : nullptr;
          });
        },
    .withdraw = [](weft_lane* lane, weft_region* region) { unless_exiting(lane, [&] { lane->withdraw(region); }); },
    .write = [](weft_lane* lane, weft_peer peer,
                const weft_remote_access* plain) { return access(lane, peer, {*plain, Access::Kind::write}); },
    .read = [](weft_lane* lane, weft_peer peer,
               const weft_remote_access* plain) { return access(lane, peer, {*plain, Access::Kind::read}); },
    .atomic =
        [](weft_lane* lane, weft_peer peer, const weft_remote_access* plain, weft_atomic operation,
           std::uint64_t operand, std::uint64_t expected) {
          return access(lane, peer, {*plain, Access::Kind::atomic, operation, operand, expected});
        },
    .reach = [](weft_lane* lane) { return lane->reach(); },
};

constexpr weft_transport_calls calls{
    .open = open,
    .close = close,
    .address = [](weft_transport* transport, void* address) noexcept -> std::uint64_t {
      return transport->desk.address().copy(static_cast<char*>(address), WEFT_LARGEST_ADDRESS);
    },
    .lane = [](weft_transport* transport, std::uint32_t index) noexcept { return &transport->lanes[index]; },
    .introduce =
        [](weft_lane* lane, weft_peer peer, const void* address, std::uint64_t size) {
          unless_exiting(lane, [&] { lane->introduce(peer, {static_cast<const char*>(address), size}); });
        },
    .post = post,
    .disconnect = [](weft_lane* lane, weft_peer peer) { unless_exiting(lane, [&] { lane->disconnect(peer); }); },
    .poll = poll,
    .descriptor = [](weft_lane* lane) noexcept { return lane->descriptor(); },
    .arm = [](weft_lane* lane) { return unless_exiting(lane, ipc::second, [&] { return lane->arm(); }); },
    .remote_memory = &remote_memory,
};

}  // namespace

const weft_transport_calls* start(const weft_host* host, OpenNetwork* open_network) {
  fabric::open_network = open_network;
  fabric::host = host;
  process = getpid();
  exit_fences_all = ipc::allow_process_fence();
  if (sodium_init() >= 0) return &calls;
  host->explain_failure(host, "libsodium cannot start");
  return nullptr;
}

}  // namespace weft::fabric
