// Lane is all the messaging state of the contexts that map to it. Threads on different lanes share nothing.
#pragma once

#include <atomic>
#include <boost/pool/pool.hpp>
#include <memory>
#include <vector>

#include "kernel/messaging/biased_lock.hpp"
#include "kernel/messaging/channel.hpp"
#include "kernel/messaging/credit.hpp"
#include "kernel/messaging/kept_messages.hpp"
#include "kernel/messaging/payload_store.hpp"
#include "kernel/messaging/posted_receives.hpp"
#include "kernel/request/pool.hpp"

namespace weft {

class ActivePort;
class GuestLane;
class RemoteLane;

// Everything but the lock itself and the atomics is used under the lock. The protocols are in sending, receiving and
// transfer; progress drives them.
class alignas(ipc::line_pair) Lane {
 public:
  Lane(const Node& node, int index);
  ~Lane();

  void lock() { mutex.lock(); }
  void unlock() { mutex.unlock(); }

  // For operations. A send gives null if it succeeded at once. Each request is released when it is done.
  Request* send(const Buffer& from, ProcessName to, Envelope envelope);
  Request& receive(const Buffer& into, Envelope pattern);
  void release(Request& request) {
    if (request.must_drop_layout()) request.layout.reset();
    request.message = nullptr;
    requests.give_back(request);
  }

  // Null until it is used, and for a peer on another node.
  Channel* find_channel(LocalRank peer) const {
    const auto index = static_cast<std::size_t>(peer);
    return index < neighbours ? channels[index].get() : nullptr;
  }
  Channel& channel(LocalRank peer) {
    Channel* found = find_channel(peer);
    return found != nullptr ? *found : open_channel(peer);
  }
  Channel& channel(ProcessName peer) {
    Channel* found = find_channel(node.local_rank(peer));
    return found != nullptr ? *found : open_channel(peer);
  }
  // The one whose first frame a probe has told of. That comes in before any other, as a wildcard must find it again.
  Channel* probed_channel() const { return !hot.empty() && hot.back()->probed ? hot.back() : nullptr; }
  Channel& add_guest_channel(std::unique_ptr<Channel> channel);
  void remove_guest_channel(const Channel& channel);

  // Marks the request done, and passes that on to whatever depends on it.
  void complete(Request& request) {
    ++completions;
    if (request.parent != nullptr || request.flags.detached) [[unlikely]] {
      complete_dependent(request);
    } else {
      request.set_done(true);
    }
  }

  void fail(Request& request, int error_class) {
    request.set_failed(error_class);
    complete(request);
  }
  // Completes it as cancelled, or as failed if there is an error class.
  void call_off(Request& request, int error_class) {
    if (error_class != MPI_SUCCESS) return fail(request, error_class);
    request.flags.cancelled = true;
    complete(request);
  }

  // Has progress advance the channel or the operation until it has nothing left to do.
  void schedule(Channel& channel);
  void schedule(Request& operation);
  bool has_work() const;

  // Has the service thread step in, should the program leave the lane's work undone.
  void watch() {
    if (!watched.load(std::memory_order_relaxed)) [[unlikely]] {
      begin_watch();
    }
  }

  template <class Frame>
  void tell(Channel& channel, FrameKind kind, const Frame& frame) {
    if (!channel.tell(kind, frame)) schedule(channel);
  }

  // Wakes this process's threads that sleep on the lane, after something that they may be waiting for.
  void announce() {
    news.store(news.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    own.doorbell.ring(topic);
  }

  const Node& node;
  Presence& own;
  ipc::Inbox& inbox;
  const int index;
  const LaneSet topic;
  std::atomic<std::uint32_t> polls = 0;  // lets the service thread see whether the program attends to the lane
  std::atomic<std::uint32_t> news = 0;   // counts announcements
  std::atomic<bool> watched = false;     // the service thread checks that it does

  std::uint64_t completions = 0;
  RequestPool requests;
  Request* parent = nullptr;                       // the operation that is being started or advanced
  std::vector<std::unique_ptr<Channel>> channels;  // by local rank, once used; after those, the near guests'
  std::size_t neighbours = 0;                      // how many of them are by local rank
  std::vector<Channel*> hot;                       // those that write to a ring of this process
  std::vector<Channel*> busy;
  std::unique_ptr<RemoteLane> remote;  // null unless has_links()
  std::unique_ptr<GuestLane> guests;   // null until another job has been met
  Queue<Request> runnable;
  std::int64_t operations = 0;
  PostedReceives posted;
  KeptMessages kept;

  Credit credit;
  boost::pool<> messages{sizeof(Message), 64, 4096};
  PayloadStore payloads;
  std::int64_t offers = 0;                    // kept messages that extending credit would take in
  std::vector<Request*> claim_holders;        // by ClaimIndex; null once the send is done
  std::vector<const Channel*> claim_readers;  // likewise; null once the word is free
  std::vector<ClaimIndex> free_claims;
  ipc::Nanoseconds swept_at = 0;
  ipc::Nanoseconds absorb_after = 0;
  Queue<Request> cancelling;       // offered sends whose receivers are asked to give them back
  std::vector<ActivePort*> ports;  // by context

  BiasedLock mutex;

 private:
  Channel& open_channel(LocalRank peer);
  Channel& open_channel(ProcessName peer);
  void seat_neighbours();
  void begin_watch();
  void complete_dependent(Request& request);
};

}  // namespace weft
