// The links to the ranks of other nodes, as the control code steers them. Starting is a swap from no transport:
// frames wait until one is committed and the peer's address is known.
//
// Call these from the service thread, with no lane held. None of them waits for another rank, but for the
// end of accesses to its memory.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <string_view>

#include "ipc/clock.hpp"
#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"

namespace weft {

// Numbers the transports of a job from 1, alike on all ranks. An address belongs to one epoch.
enum class Epoch : std::uint32_t { none };

// What the links need from whoever knows the job. Called from any thread with a lane locked, so each only sends word.
class Directory {
 public:
  // Answer with learn_address once that rank has one in that epoch, or with learn_of_end. Asked on first use, and
  // again after each break, since a restarted sidecar may listen elsewhere.
  virtual void ask_address(Epoch epoch, Rank peer) = 0;
  // This rank's own address has changed within the epoch.
  virtual void publish_address(Epoch epoch, std::string_view address) = 0;
  // Retrying has not helped. Answer by swapping the job to the next usable transport, or else end it with `cause`,
  // after this rank's name and host. The links keep their frames meanwhile. Reported once for an epoch.
  virtual void report_failure(Epoch epoch, std::string_view cause) = 0;
  // All the files to remove once this process has ended, as patterns. No lane is locked.
  virtual void note_leftovers(const std::set<std::string>& patterns) = 0;

 protected:
  ~Directory() = default;
};

// From any thread: once, after start_messaging has made the lanes and before anything below. A one-node job calls none
// of this.
void open_links(Directory& directory);

// Opens the transport that `request` names as NAME[@VERSION][:sidecar] while the present one serves, and gives this
// rank's address on it. Replaces one that was prepared before. A failure changes nothing.
Result<std::string> prepare_transport(Epoch epoch, std::string_view request);
// Moves every link to the prepared transport, and closes the former one. Peers may commit earlier or later.
void commit_transport();
void abandon_transport();

// An answer for an epoch before the committed one is ignored. `host` is for messages. An address
// may be given before it is asked for, which shortens the pause of a swap.
void learn_address(Epoch epoch, Rank peer, std::string_view address, std::string_view host);
// The peer's process has ended, having finalized. What is still unsent to it is dropped.
void learn_of_end(Rank peer);

// Since the process began, over all transports.
struct LinkFigures {
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
  std::int64_t frames_replayed = 0;
  std::int64_t breaks = 0;
  std::int64_t links = 0;
};

struct LinkStatus : LinkFigures {
  Epoch epoch = Epoch::none;  // before the first commit, when the rest of the transport's fields are empty
  std::string name;
  std::string version;
  pid_t sidecar_pid = 0;  // 0 in process
};

LinkStatus link_status();

// When to supervise again: once the descriptor is readable, after the wait, and after a commit.
struct Supervision {
  int descriptor = -1;
  ipc::Nanoseconds wait = std::numeric_limits<ipc::Nanoseconds>::max();
};

// Restarts a sidecar that has failed.
Supervision supervise_transport();

}  // namespace weft
