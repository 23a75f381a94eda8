#include "kernel/guest/guest_book.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "ipc/timer.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/group/guest_hold.hpp"
#include "kernel/guest/guest_lane.hpp"
#include "kernel/guest/informants.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/remote_channel.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/recovery/notices.hpp"
#include "kernel/session/world.hpp"
#include "kernel/sharing/shared_segment.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;

// A review takes a system call for each near guest.
constexpr Nanoseconds review_period = 250 * ipc::millisecond;
// Between reviews, a glance takes one for each near informant. A failure on this node is then known within 100 ms.
constexpr Nanoseconds glance_period = 50 * ipc::millisecond;
// Guests tend to end together, and one review serves them all.
constexpr Nanoseconds hurried_review = ipc::millisecond;
// The guest's own launcher knows better what has happened. If it was spawned from here, its word should come first.
constexpr Nanoseconds mourning = ipc::second;

struct GuestJob {
  struct Entry {
    Guest guest;
    Nanoseconds seen_off_at = 0;
  };

  std::map<Rank, Entry> entries;
  std::map<int, std::weak_ptr<GuestNode>> nodes;
  std::set<std::shared_ptr<Circle>> circles;  // all that its processes may send through
  Informants informants;
};

struct Book {
  std::mutex mutex;  // taken before any lane
  std::map<JobId, GuestJob> jobs;
  std::vector<std::shared_ptr<Circle>> circles;
  std::int64_t aliases = 0;

  std::mutex presences_mutex;  // taken after any lane
  std::map<ProcessName, Presence*> presences;
};

Book& book() {
  static auto& book = *new Book;
  return book;
}

constinit std::atomic<Nanoseconds> review_at = ipc::never;
constinit Nanoseconds glance_at = ipc::never;  // the service thread's

void review_within(Nanoseconds wait) {
  const Nanoseconds due = ipc::now() + wait;
  for (Nanoseconds planned = review_at; due < planned;) {
    if (review_at.compare_exchange_weak(planned, due)) return this_node().knock(this_node().self());
  }
}

void visit_guest_lanes(auto visit) {
  change_lanes([&](Lane& lane) {
    if (!lane.guests) lane.guests = std::make_unique<GuestLane>(lane);
    visit(lane);
  });
}

std::string describe(const Guest& guest) {
  return fmt::format("rank {} ({}, pid {})", number(guest.name.rank), guest.host, guest.pid);
}

// Null if it is not in the book.
Result<Guest*> find_guest(const Card& card) {
  std::map<Rank, GuestJob::Entry>& entries = book().jobs[card.job].entries;
  const auto found = entries.find(card.rank);
  if (found == entries.end()) return nullptr;
  Guest& guest = found->second.guest;
  if (guest.is_lost()) return fail(MPIX_ERR_PROC_FAILED, "{} has failed: {}", describe(guest), guest.cause());
  if (guest.has_ended()) return fail(MPI_ERR_OTHER, "the link to {} has been given up", describe(guest));
  return &guest;
}

Guest& enter(const Card& card) {
  Guest& guest = book().jobs[card.job].entries[card.rank].guest;
  guest.name = card.name();
  guest.pid = card.pid;
  guest.in_world = card.in_world != 0;
  guest.host.assign(card.host.data(), strnlen(card.host.data(), card.host.size()));
  review_within(review_period);
  return guest;
}

Result<std::shared_ptr<GuestNode>> map_node(const Card& card) {
  std::weak_ptr<GuestNode>& known = book().jobs[card.job].nodes[card.node];
  if (auto node = known.lock()) return node;
  const ipc::Descriptor file = WEFT_TRY(SharedSegment::fetch(card.segment));
  auto node = std::make_shared<GuestNode>();
  node->job.local_size = card.node_size;
  node->job.node_segment = file.get();
  node->job.node_header = card.node_header;
  WEFT_TRY(node->node.map(node->job));
  known = node;
  return node;
}

// Says whether the guest can go.
bool review(GuestJob::Entry& entry, Holds holds, bool has_informant) {
  Guest& guest = entry.guest;
  if (guest.near() && !guest.has_ended() && !Node::is_alive(guest.name)) {
    guest.depart(guest.presence().phase, "it has ended without calling MPI_Finalize");
  }
  // It may yet want this process as an informant.
  if (!guest.has_ended()) return holds.groups == 0 && !guest.near() && !guest.linked && !has_informant;
  if (guest.is_lost() && tolerates_failures()) suspect_loss(guest.name);
  if (entry.seen_off_at == 0) {
    entry.seen_off_at = ipc::now();
    visit_guest_lanes([&](Lane& lane) {
      lane.guests->see_off(guest);
      lane.announce();
    });
  }
  const bool needed =
      holds.endpoints > 0 && this_node().own().phase == Presence::Phase::active && !tolerates_failures();
  if (guest.is_lost() && needed && ipc::now() - entry.seen_off_at > mourning) {
    abort_job(MPI_ERR_PROC_ABORTED, fmt::format("lost {} of a connected job: {}", describe(guest), guest.cause()));
  }
  if (!guest.is_lost() || !needed) guest.written_off = true;
  return holds.groups == 0;
}

void forget(GuestJob& job, const Guest& guest) {
  job.informants.forget(guest);
  visit_guest_lanes([&](Lane& lane) { lane.guests->forget(guest); });
  const std::lock_guard lock(book().presences_mutex);
  book().presences.erase(guest.name);
}

void review(JobId id, GuestJob& job) {
  const Holds holds = holds_on(id);
  const bool has_informant = job.informants.any_serves();
  for (auto entry = job.entries.begin(); entry != job.entries.end();) {
    const bool goes = review(entry->second, holds, has_informant);
    if (goes) forget(job, entry->second.guest);
    entry = goes ? job.entries.erase(entry) : std::next(entry);
  }
  if (holds.endpoints > 0 && this_node().own().phase == Presence::Phase::active) job.informants.review();
}

// Gives the new ones.
std::vector<const Guest*> appoint_informants(const Endpoint& endpoint, const Group& local) {
  const ProcessName self = this_node().job().self;
  int seniors = 0;
  for (int place = 0; local.member(Rank{place}) != self; ++place) {
    if (local.member(Rank{place}).job == self.job) ++seniors;
  }
  const std::lock_guard lock(book().mutex);
  std::map<JobId, std::vector<const Guest*>> met;
  for (int place = 0; place < endpoint.peers().size(); ++place) {
    const ProcessName peer = endpoint.peers().member(Rank{place});
    if (peer.job != self.job) met[peer.job].push_back(&book().jobs.at(peer.job).entries.at(peer.rank).guest);
  }
  std::vector<const Guest*> appointed;
  for (const auto& [job, guests] : met) {
    std::ranges::copy(book().jobs.at(job).informants.meet(guests, endpoint.lane(), seniors),
                      std::back_inserter(appointed));
  }
  return appointed;
}

void close_unused_circles() {
  std::erase_if(book().circles, [](const std::shared_ptr<Circle>& circle) {
    if (circle.use_count() > 1) return false;
    visit_guest_lanes([&](Lane& lane) { lane.guests->port().remove(circle->transport->port(lane.index)); });
    return true;
  });
}

}  // namespace

Card own_card(weft_ticket segment) {
  const Job& job = this_node().job();
  Card card{.job = job.self.job,
            .rank = job.self.rank,
            .pid = getpid(),
            .machine = this_machine(),
            .segment = segment,
            .node_header = job.node_header,
            .node = job.node_of(job.self.rank),
            .node_size = job.local_size,
            .seat = static_cast<std::int32_t>(this_node().self()),
            .split = settings().split_host > 0,
            .in_world = world_state() == WorldState::running};
  utsname system{};
  uname(&system);
  std::string_view(system.nodename).copy(card.host.data(), card.host.size());
  return card;
}

Result<std::shared_ptr<Circle>> join_circle(const Circle::Terms& terms) {
  WEFT_TRY(require_links());
  const std::lock_guard lock(book().mutex);
  for (const std::shared_ptr<Circle>& circle : book().circles) {
    if (circle->terms == terms) return circle;
  }
  std::shared_ptr<Circle> circle = book().circles.emplace_back(WEFT_TRY(open_circle(terms)));
  int error = 0;
  visit_guest_lanes([&](Lane& lane) {
    if (!lane.guests->port().add(circle->transport->port(lane.index))) error = errno;
  });
  review_within(review_period);
  if (error == 0) return circle;
  circle.reset();
  close_unused_circles();
  return fail(MPI_ERR_OTHER, "cannot wait on the transport {}: {}", terms.transport, std::strerror(error));
}

Result<> admit_near(const Card& card) {
  const std::lock_guard lock(book().mutex);
  if (WEFT_TRY(find_guest(card)) != nullptr) return {};
  Result<std::shared_ptr<GuestNode>> mapped = map_node(card);
  if (!mapped && !Node::is_alive(card.name())) return fail(MPIX_ERR_PROC_FAILED, "process {} has failed", card.pid);
  std::shared_ptr<GuestNode> node = WEFT_TRY(std::move(mapped));
  Guest& guest = enter(card);
  guest.node = std::move(node);
  guest.seat = LocalRank{card.seat};
  visit_guest_lanes([&](Lane& lane) { lane.guests->admit(guest); });
  const std::lock_guard listing(book().presences_mutex);
  book().presences[guest.name] = &guest.presence();
  return {};
}

Result<> admit_far(const Card& card, const std::shared_ptr<Circle>& circle, std::string_view address) {
  const std::lock_guard lock(book().mutex);
  Guest* guest = WEFT_TRY(find_guest(card));
  if (guest == nullptr) {
    const int ranks = this_node().job().size;
    guest = &enter(card);
    guest->alias = Rank{ranks + static_cast<int>(book().aliases++ % (INT_MAX - ranks))};
  }
  book().jobs[card.job].circles.insert(circle);
  guest->ends_unnoticed = !circle->keeps_alive;
  visit_guest_lanes([&](Lane& lane) {
    lane.guests->admit(*guest);
    lane.guests->route(*guest, circle->transport->port(lane.index), address);
  });
  return {};
}

void watch_guests(const Endpoint& endpoint, const Group& local) {
  Lane& lane = endpoint.lane();
  for (const Guest* informant : appoint_informants(endpoint, local)) {
    if (informant->near()) {
      review_guests_soon();  // which begins the glances
      continue;
    }
    wait_until(lane.topic, [&] {
      const std::lock_guard lock(lane);
      return endpoint.trouble.any() || informant->has_ended() ||
             lane.channel(informant->name).remote()->link().settle();
    });
  }
}

Presence* presence_of_guest(ProcessName process) {
  const std::lock_guard lock(book().presences_mutex);
  const auto found = book().presences.find(process);
  return found != book().presences.end() ? found->second : nullptr;
}

const NodeMap* memory_map_of(const Group& group) {
  const Job& job = this_node().job();
  bool all_near = !group.guests().empty();
  for (int place = 0; all_near && place < group.size(); ++place) {
    const ProcessName member = group.member(Rank{place});
    all_near = member.job == job.self.job ? job.is_local(member.rank) : presence_of_guest(member) != nullptr;
  }
  return all_near ? nullptr : group.node_map();
}

void review_guests() {
  review_at = ipc::now() + review_period;
  // Whoever admits a guest may be waiting for another process's service thread, and that process for this one's.
  const std::unique_lock lock(book().mutex, std::try_to_lock);
  if (!lock) return;
  for (auto job = book().jobs.begin(); job != book().jobs.end();) {
    review(job->first, job->second);
    job = job->second.entries.empty() ? book().jobs.erase(job) : std::next(job);
  }
  close_unused_circles();
  if (book().jobs.empty() && book().circles.empty()) review_at = ipc::never;
}

Nanoseconds next_look_at_guests() { return std::min(review_at.load(), glance_at); }

void look_at_guests() {
  if (ipc::now() >= review_at) review_guests();
  glance_at = ipc::now() + glance_period;
  const std::unique_lock lock(book().mutex, std::try_to_lock);
  if (!lock) return;
  bool any_is_near = false;
  for (const auto& [id, job] : book().jobs) {
    if (job.informants.one_has_vanished()) review_guests_soon();
    any_is_near |= job.informants.any_is_near();
  }
  if (!any_is_near) glance_at = ipc::never;
}

void review_guests_soon() { review_within(hurried_review); }

}  // namespace weft
