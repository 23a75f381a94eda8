#include "kernel/recovery/notices.hpp"

#include <mutex>

#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/control/launcher.hpp"
#include "kernel/guest/guest.hpp"
#include "kernel/guest/guest_book.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/recovery/bulletin.hpp"
#include "kernel/recovery/burial.hpp"
#include "kernel/recovery/courier.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/sweep.hpp"
#include "kernel/schedule/series.hpp"

namespace weft {
namespace {

constinit std::mutex mourning;  // taken before any lane
// Whoever finds that a revocation is no news may circulate the bulletin, which must hold it by then.
constinit std::mutex noting;

// As it stands in a letter.
struct Item {
  enum class Kind : std::int32_t { loss, revocation };

  static std::string of(ProcessName lost) { return bytes_of(Item{lost.job, lost.rank, Kind::loss, {}}); }
  static std::string of(CommunicatorName revoked) {
    return bytes_of(Item{revoked.first_member.job, revoked.first_member.rank, Kind::revocation, revoked.context});
  }

  JobId job;
  Rank rank;
  Kind kind;
  Context context;
};

// Threads that sleep may be waiting for what has happened, though no request was completed.
void sweep_lanes(auto before) {
  under_each_lane([&](Lane& lane) {
    before(lane);
    if (lane.own.phase != Presence::Phase::stopped) {
      sweep_trouble(lane);
      circulate_bulletin(lane);
    }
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
  std::unique_lock lock(noting);
  const bool is_news = record_revocation(name);
  if (is_news) add_to_bulletin(Item::of(name));
  lock.unlock();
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
  const std::string letter = Item::of(name);
  Lane& lane = team.endpoint().lane();
  const std::lock_guard lock(lane);
  for (const Group* group : {&team.endpoint().peers(), team.is_inter() ? &team.local() : nullptr}) {
    for (int rank = 0; group != nullptr && !group->guests().empty() && rank < group->size(); ++rank) {
      const ProcessName member = group->member(Rank{rank});
      if (member.job == lane.node.job().self.job || has_failed(member)) continue;
      Courier::of(lane).send(lane.channel(member), Courier::Subject::mishaps, letter, Courier::Urgent::yes);
    }
  }
}

}  // namespace

bool tolerates_failures() { return joined_job()->tolerant; }

void hear_notice(const Weft__Agent__Notice& notice) {
  const ProcessName process{JobId{notice.job}, Rank{notice.rank}};
  if (notice.kind == WEFT__AGENT__NOTICE__KIND__LOSS) return learn_of_loss(process);
  // Also if a letter has told of it first, which could not visit the other lanes.
  take_note_of({Context{notice.context}, process});
  sweep_lanes([](Lane& /*lane*/) {});
}

void learn_of_loss(ProcessName process) {
  const std::lock_guard lock(mourning);
  if (has_failed(process) || process == joined_job()->self) return;
  // First, so that no receive fails whose message had come.
  under_each_lane([&](Lane& lane) { hear_last_words(lane, process); });
  record_loss(process);
  if (process.job == joined_job()->self.job) add_to_bulletin(Item::of(process));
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

CommunicatorName name_of(const Series& team) {
  return CommunicatorName::of(team.endpoint().context(), team.local(), team.endpoint().peers());
}

bool forewarn(Lane& lane, Channel& peer, CommunicatorName revoked) {
  return Courier::of(lane).try_to_send(peer, Courier::Subject::mishaps, Item::of(revoked));
}

void revoke(const Series& team) {
  const CommunicatorName name = name_of(team);
  if (!take_note_of(name)) return;
  tell_agent_of(name);
  tell_guests_of(name, team);
  sweep_lanes([](Lane& /*lane*/) {});
}

// The calls that wait do the sweeping, and the review of the guests the burying.
void hear_mishaps(Lane& lane, std::string_view letter) {
  while (letter.size() >= sizeof(Item)) {
    const auto item = take<Item>(letter);
    const ProcessName process{item.job, item.rank};
    if (item.kind == Item::Kind::revocation) {
      const CommunicatorName name{item.context, process};
      if (take_note_of(name)) tell_agent_of(name);
    } else if (Guest* const guest = guest_named(lane, process)) {
      guest->depart(Presence::Phase::active, "its job has reported its failure");
      review_guests_soon();
    }
  }
  lane.announce();
}

}  // namespace weft
