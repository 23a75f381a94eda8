// RemoteLane is what a lane has once there are peers on other nodes: its switchboard, and a channel for each link.
#pragma once

#include <unordered_map>

#include "ipc/timer.hpp"
#include "kernel/link/switchboard.hpp"
#include "kernel/messaging/remote_channel.hpp"

namespace weft {

// Used under the lane's lock, but for what says otherwise.
class RemoteLane final : link::Surroundings {
 public:
  explicit RemoteLane(Lane& lane);

  link::Switchboard& board() { return board_; }
  // Made on first use.
  RemoteChannel& channel(LocalRank peer);
  auto& channels() { return channels_; }

  // Begins a pass of progress, which board().flush() ends. Says whether anything moved.
  [[gnu::always_inline]] bool poll(Driver driver) {
    if (idle_polls_ > polls_until_quiet && driver == Driver::program && can_skip_poll()) return false;
    surveyed_ = news_ = false;
    const bool moved = board_.poll();
    idle_polls_ = moved ? 0 : std::min(idle_polls_, polls_until_quiet) + 1;
    return news_ || (moved && !surveyed_);
  }
  // A survey must not wake the ranks of which it asks whether they sleep, so it does not count as moving.
  void note_survey() { surveyed_ = true; }
  // Anything else that arrives shows that the answers so far are stale.
  void note_news() {
    news_ = true;
    conclude_survey();
  }
  bool has_news() const { return news_; }

  void tell_phase();
  void end(Rank peer);
  // Destroys the link, which has ended, and its channel.
  void forget(Rank peer);

  // The number under which peers are now asked for their standing. Their answers hold until it is concluded.
  std::uint32_t survey();
  void conclude_survey() { ++survey_; }

  // These need no lock. The alarm goes off when held frames must leave.
  const ipc::Timer& alarm() const { return alarm_; }
  // The lane's count of polls when a thread last went to sleep on it.
  std::atomic<std::uint32_t> left_at = 0;

 private:
  // Polling a port is a system call, as slow as several hops through shared memory. Where those are what a lane
  // carries, a port that has been idle for this many polls is left alone for this long.
  static constexpr std::uint32_t polls_until_quiet = 256;
  static constexpr ipc::Nanoseconds quiet_period = 5 * ipc::microsecond;

  link::Receiver& receiver_for(link::Link& link) override;
  link::Grant grant() override;
  std::optional<std::string> locate(Epoch epoch, Rank peer, bool afresh) override;
  void give_up(Epoch epoch, Rank peer, std::string_view cause) override;
  bool has_finalized(Rank peer) override;
  bool is_lost(Rank peer) override;
  ipc::Nanoseconds now() override { return ipc::now(); }
  bool set_alarm(ipc::Nanoseconds at) override;
  void rouse() override;

  bool can_skip_poll();
  void tell_phase(RemoteChannel& remote);

  Lane& lane_;
  link::Switchboard board_;
  std::unordered_map<LocalRank, RemoteChannel> channels_;
  RemoteChannel* latest_ = nullptr;
  ipc::Timer alarm_;
  bool surveyed_ = false;
  bool news_ = false;
  std::uint32_t idle_polls_ = 0;
  ipc::Nanoseconds polled_at_ = 0;
  std::uint32_t survey_ = 1;
  ipc::Nanoseconds surveyed_at_ = 0;
};

}  // namespace weft
