#include "kernel/recovery/notices.hpp"

#include <mutex>

#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/control/launcher.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/recovery/burial.hpp"
#include "kernel/recovery/courier.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/sweep.hpp"
#include "kernel/schedule/series.hpp"

namespace weft {
namespace {

constinit std::mutex mourning;  // taken before any lane

// Threads that sleep may be waiting for what has happened, though no request was completed.
void sweep_lanes(auto before) {
  under_each_lane([&](Lane& lane) {
    before(lane);
    if (lane.own.phase != Presence::Phase::stopped) sweep_trouble(lane);
    lane.announce();
  });
}

Weft__Agent__Notice notice_of(ProcessName process) {
  Weft__Agent__Notice notice = WEFT__AGENT__NOTICE__INIT;
  notice.job = static_cast<std::uint64_t>(process.job);
  notice.rank = number(process.rank);
  return notice;
}

bool take_note_of(CommunicatorName name) {
  const bool is_news = record_revocation(name);
  // Also if another thread has just recorded it: the caller may go on to rely on it.
  Series::assess_all();
  return is_news;
}

void tell_agent_of(CommunicatorName name) {
  Weft__Agent__Notice notice = notice_of(name.first_member);
  notice.kind = WEFT__AGENT__NOTICE__KIND__REVOCATION;
  notice.context = number(name.context);
  tell_agent(notice.base);
}

// The agents of jobs that have met at a port know nothing of each other.
void tell_guests_of(CommunicatorName name, const Series& team) {
  const std::string letter =
      bytes_of(name.context) + bytes_of(name.first_member.job) + bytes_of(name.first_member.rank);
  Lane& lane = team.endpoint().lane();
  const std::lock_guard lock(lane);
  for (const Group* group : {&team.endpoint().peers(), team.is_inter() ? &team.local() : nullptr}) {
    for (int rank = 0; group != nullptr && !group->guests().empty() && rank < group->size(); ++rank) {
      const ProcessName member = group->member(Rank{rank});
      if (member.job == lane.node.job().self.job || has_failed(member)) continue;
      Courier::of(lane).send(lane.channel(member), Courier::Subject::revocation, letter, Courier::Urgent::yes);
    }
  }
}

}  // namespace

bool tolerates_failures() { return joined_job()->tolerant; }

void hear_notice(const Weft__Agent__Notice& notice) {
  const ProcessName process{JobId{notice.job}, Rank{notice.rank}};
  if (notice.kind == WEFT__AGENT__NOTICE__KIND__LOSS) return learn_of_loss(process);
  if (const CommunicatorName name{Context{notice.context}, process}; !is_revoked(name)) {
    take_note_of(name);
    sweep_lanes([](Lane& /*lane*/) {});
  }
}

void learn_of_loss(ProcessName process) {
  const std::lock_guard lock(mourning);
  if (has_failed(process) || process == joined_job()->self) return;
  // First, so that no receive fails whose message had come.
  under_each_lane([&](Lane& lane) { hear_last_words(lane, process); });
  record_loss(process);
  Series::assess_all();
  sweep_lanes([&](Lane& lane) { bury(lane, process); });
}

void suspect_loss(ProcessName process) {
  if (has_failed(process)) return;
  learn_of_loss(process);
  Weft__Agent__Notice notice = notice_of(process);
  notice.hearsay = true;
  tell_agent(notice.base);
}

void revoke(const Series& team) {
  const Endpoint& endpoint = team.endpoint();
  const auto name = CommunicatorName::of(endpoint.context(), team.local(), endpoint.peers());
  if (!take_note_of(name)) return;
  tell_agent_of(name);
  tell_guests_of(name, team);
  sweep_lanes([](Lane& /*lane*/) {});
}

// The calls that wait do the sweeping.
void hear_revocation(Lane& lane, std::string_view letter) {
  if (letter.size() != sizeof(Context) + sizeof(JobId) + sizeof(Rank)) return;
  const CommunicatorName name{take<Context>(letter), {take<JobId>(letter), take<Rank>(letter)}};
  if (take_note_of(name)) tell_agent_of(name);
  lane.announce();
}

}  // namespace weft
