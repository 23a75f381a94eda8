// Switchboard holds the links of one lane and connects them to that lane's port of whichever transport is attached.
// It posts what they have to send, and has a broken link try again.
#pragma once

#include <atomic>
#include <map>
#include <unordered_map>
#include <vector>

#include "kernel/host/transport.hpp"
#include "kernel/link/link.hpp"
#include "kernel/link/remote_access.hpp"

namespace weft::link {

// Used under its lane's lock, but for armed() and holding().
class Switchboard : PortEvents {
 public:
  // A link gives up after failing for `patience`.
  Switchboard(Surroundings& surroundings, JobId job, int job_size, ipc::Nanoseconds patience)
      : surroundings_(surroundings), job_(job), job_size_(job_size), patience_(patience) {}
  virtual ~Switchboard() = default;

  // Made on first use.
  Link& link(Rank peer) { return latest_ != nullptr && latest_->peer() == peer ? *latest_ : look_up(peer); }

  // Afterwards the former port touches no payload, and is not used. Links wait while the port is null.
  void attach(Port* port, Epoch epoch);
  void introduce(Rank peer, std::string_view address);
  // Drops what is sent to the peer, from now on too.
  void end(Rank peer);

  // Ranks beyond the job's are the aliases of other jobs' processes. Their links have a port of their own, which knows
  // their addresses, and they take no part in swaps.
  bool is_guest(Rank peer) const { return number(peer) >= job_size_; }
  void attach_guests(Port& port);
  // That port now has another way to the guest.
  void reroute(Rank guest);
  // Destroys a link that has ended.
  void forget(Rank guest);

  // Says whether anything moved. It begins to gather.
  // It is inlined to spare a return: see Port::poll.
  [[gnu::always_inline]] bool poll() {
    note_receiving();
    flush();
    gather();
    if (!retries_.empty()) retry_due();
    bool moved = port_ != nullptr && port_->poll(*this) != 0;
    if (!rejected_.empty()) break_rejected();
    if (!quiet_lenders_.empty()) moved |= end_quiet_loans();
    return (guest_port_ != nullptr && poll_guests()) || moved;
  }
  // Records that are published from here until flush() leave together.
  void gather() {
    rouse();
    gathering_ = true;
  }
  void flush() {
    gathering_ = false;
    if (!pending_.empty()) flush_pending();
  }
  // Ends the bursts, as a poll does.
  void note_receiving() { pacer_.note_receiving(); }
  bool has_pending() const { return !pending_.empty() || !quiet_lenders_.empty(); }
  bool holding() const { return pacer_.holding(); }

  // Gives how long one may wait on the descriptor instead of polling, for as long as the switchboard stays armed.
  ipc::Nanoseconds arm();
  bool armed() const { return armed_.load(std::memory_order_acquire); }
  // For whoever armed it.
  void disarm() { armed_.store(false, std::memory_order_relaxed); }
  int descriptor() const { return port_ != nullptr ? port_->descriptor() : -1; }
  int guest_descriptor() const { return guest_port_ != nullptr ? guest_port_->descriptor() : -1; }

  // A longer payload had better leave from the program's buffer.
  Bytes longest_copied() const { return port_ != nullptr ? port_->advice().longest_copied : longest_payload; }
  RemoteAccess& remote_access() { return access_; }
  const LinkFigures& figures() const { return figures_; }

 private:
  friend class Link;
  friend class RemoteAccess;

  weft_landing arrived(ProcessName peer, ByteSpan head, std::uint32_t payload_size) override;
  void landed(ProcessName peer, std::uint64_t token) override;
  void sent(ProcessName peer, std::uint64_t token) override;
  void broken(ProcessName peer, std::string_view cause) override;
  bool has_place(ProcessName peer, ByteSpan head, std::uint32_t payload_size) override;

  Port* port_of(Rank peer) const { return is_guest(peer) ? guest_port_ : port_; }
  Epoch epoch_of(Rank peer) const { return is_guest(peer) ? Epoch::none : epoch_; }
  Link& look_up(Rank peer);
  Link* find(ProcessName peer);
  bool poll_guests();
  void start_over(Link& link, Port* former);
  void send(Link& link);
  void send_or_hold(Link& link, Bytes payload_size);
  void send_now(Link& link);
  void put_off(Link& link);
  void enlist(Link& link);
  void flush_pending();
  bool end_quiet_loans();
  void locate(Link& link, bool afresh);
  void reject(Link& link);
  void break_rejected();
  void retry_due();
  void rouse() {
    if (armed_.load(std::memory_order_relaxed)) [[unlikely]] {
      disarm();
      surroundings_.rouse();
    }
  }

  Surroundings& surroundings_;
  JobId job_;
  int job_size_;
  ipc::Nanoseconds patience_;
  Port* port_ = nullptr;
  Port* guest_port_ = nullptr;
  bool polling_guests_ = false;
  Epoch epoch_ = Epoch::none;
  BlockPool blocks_;
  std::unordered_map<Rank, Link> links_;
  Link* latest_ = nullptr;
  std::vector<Link*> pending_;  // those that may have something to post
  std::vector<Link*> flushing_;
  std::vector<Link*> quiet_lenders_;
  std::vector<Link*> rejected_;  // in this poll
  std::multimap<ipc::Nanoseconds, Link*> retries_;
  Pacer pacer_{surroundings_};
  RemoteAccess access_{*this};
  bool gathering_ = false;
  std::atomic<bool> armed_ = false;
  LinkFigures figures_;
};

}  // namespace weft::link
