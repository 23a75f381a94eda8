// RemoteAccess is one lane's use of the transport's remote memory: reads, writes and atomics that bypass the numbered
// stream. They are an offer, which a swap or a placement may take away, so their user needs messages to fall back on.
//
// Accesses are in no order, among themselves or with the stream. While a swap is being prepared none is taken, and
// those in flight are awaited. So no rank commits while another still has one under way, and only a break loses any.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "kernel/host/transport.hpp"
#include "kernel/link/links.hpp"

namespace weft::link {

class Switchboard;

// What a peer needs to reach a region, from the same lane. Plain bytes, good for one epoch.
struct RegionKey {
  Epoch epoch = Epoch::none;
  std::uint32_t reserved = 0;
  Bytes size = 0;
  std::array<std::byte, WEFT_LARGEST_KEY> bytes{};
};

// Told, with the lane locked, of the end of each access that was posted. It may start others.
class AccessWatcher {
 public:
  // One that is not `lost` has taken effect at the target. One that is may or may not have, and its local memory is
  // free again. A read or a write can then be repeated as a message; an atomic cannot.
  virtual void access_ended(std::uint64_t token, bool lost) = 0;

 protected:
  ~AccessWatcher() = default;
};

struct Access {
  enum class Kind : std::uint8_t { write, read, atomic };

  Kind kind;
  Bytes offset;  // within the region
  void* local;   // the source of a write; the destination of a read, or of an atomic's former value
  Bytes size;    // 1 to WEFT_LARGEST_PAYLOAD; 4 or 8, and aligned, in an atomic
  AccessWatcher* watcher;
  std::uint64_t token;
  weft_atomic operation = WEFT_FETCH_ADD;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
};

enum class AccessOutcome : std::uint8_t {
  done,    // it has taken effect
  posted,  // the watcher will be told
  retry,   // not taken: try again after progress
  stale,   // not taken: the key is of another epoch. Ask the target anew, or use a message
};

// Used under its lane's lock.
class RemoteAccess {
 public:
  enum class Region : std::uint64_t {};

  explicit RemoteAccess(Switchboard& board) : board_(board) {}

  // Of the transport that serves now. All ranks get the same answers in one epoch. Atomics are atomic only among
  // themselves, not with the target's processor.
  Epoch epoch() const { return epoch_; }
  bool offered() const { return port_ != nullptr && port_->reach() != WEFT_NO_REMOTE_MEMORY; }
  bool offers_atomics() const { return port_ != nullptr && port_->reach() == WEFT_ATOMICS_TOO; }

  // A region outlasts swaps. It is registered with a transport only when its key is asked for.
  Region expose(void* base, Bytes size);
  // Nothing if the present transport has no remote memory, or cannot register the region.
  std::optional<RegionKey> key_of(Region region);
  // Once no peer has an access to it under way. The memory may then be freed.
  void withdraw(Region region);

  // The access must lie within the key's size.
  AccessOutcome start(Rank peer, const RegionKey& key, const Access& access);

  bool idle() const { return posted_.empty(); }
  void pause(bool paused) { paused_ = paused; }

 private:
  friend class Switchboard;
  // Tells these tokens from the numbers of frames.
  static constexpr std::uint64_t token_mark = std::uint64_t{1} << 63;

  struct Exposed {
    void* base;
    Bytes size;
    weft_region* registered = nullptr;
    RegionKey key;
  };
  struct Posted {
    Rank peer;
    AccessWatcher* watcher;
    std::uint64_t token;
  };

  // The former port must have given up every peer.
  void attach(Port* port, Epoch epoch);
  void finish(std::uint64_t token, bool lost);
  // `any_source` for every peer.
  void lose(Rank peer);

  Switchboard& board_;
  Port* port_ = nullptr;
  Epoch epoch_ = Epoch::none;
  bool paused_ = false;
  std::uint64_t serial_ = 0;
  std::unordered_map<Region, Exposed> regions_;
  std::unordered_map<std::uint64_t, Posted> posted_;
};

}  // namespace weft::link
