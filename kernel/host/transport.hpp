// Transport is an open transport plugin, which looks the same in the rank's process and in a sidecar.
// schemas/transport.h says what each call promises.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ipc/clock.hpp"
#include "kernel/error/result.hpp"
#include "kernel/group/process.hpp"
#include "kernel/host/plugin.hpp"
#include "schemas/transport.h"

namespace weft {

// What a poll finds. From within these, a port may be introduced to, posted to and disconnected, but not polled.
class PortEvents {
 public:
  // The head has any alignment. The answer says where the payload goes, if there is one; a null place drops it.
  virtual weft_landing arrived(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) = 0;
  virtual void landed(ProcessName peer, std::uint64_t token) = 0;
  // The payload of a frame that was answered WEFT_POSTED is no longer in use.
  virtual void sent(ProcessName peer, std::uint64_t token) = 0;
  // Frames may have been lost, and the peer's payloads have been given up. The next post dials again.
  virtual void broken(ProcessName peer, std::string_view cause) = 0;
  // Whether the payload would go to its final place, though earlier ones are still landing.
  virtual bool has_place(ProcessName /*peer*/, std::span<const std::byte> /*head*/, std::uint32_t /*payload_size*/) {
    return false;
  }

 protected:
  ~PortEvents() = default;
};

constexpr weft_transport_advice default_advice{WEFT_LARGEST_PAYLOAD};

// One lane of a transport, for one thread at a time. No call blocks.
class Port {
 public:
  // Before the first post to the peer, and whenever its address has changed.
  virtual void introduce(ProcessName peer, std::string_view address) = 0;
  // The head is copied. WEFT_RETRY is also the answer while a connection is being made.
  virtual weft_outcome post(ProcessName peer, const weft_frame& frame) = 0;
  // Afterwards none of the peer's payloads is touched. The peer may be told `broken`.
  virtual void disconnect(ProcessName peer) = 0;
  // Nonzero if anything moved. The type is the plugin's, so that a port can end by jumping to its plugin: a processor
  // that guards against speculation mispredicts each return after a system call.
  virtual int poll(PortEvents& events) = 0;

  // Never changes; -1 if there is none. It may be readable for no reason until arm() is called.
  virtual int descriptor() const = 0;
  // Call before each wait on the descriptor. Gives the longest wait: 0 to poll now, or up to WEFT_NO_DEADLINE.
  virtual ipc::Nanoseconds arm() = 0;

  const weft_transport_advice& advice() const { return advice_; }
  // Whether payloads may leave from, and land in, a device's memory.
  bool takes_device_memory() const { return takes_device_memory_; }

  // A sidecar has none, as it cannot reach the program's memory. The calls below are for a port that has.
  virtual weft_remote_reach reach() const { return WEFT_NO_REMOTE_MEMORY; }
  virtual weft_region* expose(void* /*base*/, std::uint64_t /*size*/, void* /*key*/) { return nullptr; }
  virtual void withdraw(weft_region* /*region*/) {}
  virtual weft_outcome write(ProcessName /*peer*/, const weft_remote_access& /*access*/) { return WEFT_RETRY; }
  virtual weft_outcome read(ProcessName /*peer*/, const weft_remote_access& /*access*/) { return WEFT_RETRY; }
  virtual weft_outcome atomic(ProcessName /*peer*/, const weft_remote_access& /*access*/, weft_atomic /*operation*/,
                              std::uint64_t /*operand*/, std::uint64_t /*expected*/) {
    return WEFT_RETRY;
  }

 protected:
  ~Port() = default;

  weft_transport_advice advice_ = default_advice;
  bool takes_device_memory_ = false;
};

// Arms the port, and gives the longest wait, which is short if it cannot wake anybody.
inline ipc::Nanoseconds arm_to_wait(Port& port) {
  return std::min<ipc::Nanoseconds>(port.arm(), port.descriptor() < 0 ? ipc::millisecond : WEFT_NO_DEADLINE);
}

// Destroying it, while no port is in use, closes it: it then touches no memory, its sidecar is ended, and its code is
// unloaded unless another transport uses it.
class Transport {
 public:
  virtual ~Transport() = default;

  // Opaque bytes, good for all lanes and for peers in either placement.
  virtual const std::string& address() const = 0;
  virtual Port& port(int lane) = 0;

  // 0 in the rank's process.
  virtual pid_t sidecar_pid() const { return 0; }
  // Readable when supervise() has news; -1 if it never has.
  virtual int alarm() const { return -1; }
  // For one thread, which needs no lane's lock. Gives the time within which to call it again; sooner is harmless.
  // Fails, for good, once the sidecar has died, stopped answering or written nonsense. The ports are then harmless and
  // move nothing: open another transport, with this one's address as `former_address`.
  virtual Result<ipc::Nanoseconds> supervise() { return WEFT_NO_DEADLINE; }
};

enum class Placement : std::uint8_t { in_process, sidecar };

struct TransportChoice {
  std::shared_ptr<const Plugin> plugin;
  Placement placement = Placement::in_process;

  // "tcp@1.0.0" or "tcp@1.0.0:sidecar": a request that finds exactly this choice.
  std::string title() const;
};

// The usable transports that meet NAME[@VERSION][:sidecar|:in_process], best first; never none. An empty name takes
// any that suits this machine, and an empty request lists each in a sidecar too, last. It reads the plugin folders
// anew, and loads no code.
Result<std::vector<TransportChoice>> find_transports(std::string_view request);

struct TransportSetup {
  ProcessName self;
  int lanes;
  bool one_machine;  // all peers are on this machine: use loopback only
  std::array<std::uint8_t, WEFT_SECRET_SIZE> secret;
  std::string former_address;  // of a transport that this one replaces, and that has been destroyed; taken if possible
  int job_size = 1;
  int node_size = 1;
  int node_rank = 0;
};

// Any thread may call it. Code that is new to this process is first tried in a sidecar, so this takes a few
// milliseconds, and up to `probe_timeout` if the plugin hangs.
Result<std::unique_ptr<Transport>> open_transport(const TransportChoice& choice, const TransportSetup& setup);

}  // namespace weft
