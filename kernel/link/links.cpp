#include "kernel/link/links.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "kernel/link/address_book.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/under_lanes.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;
using link::address_book;

// A sidecar that ends this soon, or before it has brought anything in, has not served. So many in a row are hopeless.
constexpr Nanoseconds shortest_service = 50 * ipc::millisecond;
constexpr int most_vain_starts = 5;
constexpr Nanoseconds pause_after_failed_start = 10 * ipc::millisecond;
// An access that has not ended by then has a target that is stopped, or a link that is broken.
constexpr Nanoseconds longest_drain = 5 * ipc::second;

struct Attachment {
  Epoch epoch = Epoch::none;
  TransportChoice choice;
  std::unique_ptr<Transport> transport;  // null after a crash, until it has been started again
  std::string address;
  Nanoseconds started_at = 0;
  std::int64_t received_before = 0;
  int vain_starts = 0;
};

struct State {
  std::mutex mutex;  // taken before any lane
  Directory* directory = nullptr;
  Attachment serving;
  Attachment prepared;
  std::set<std::string> own_leftovers;  // a library may keep its files after its transport has closed
  std::set<std::string> told_leftovers;
};

State& state() {
  static auto& state = *new State;
  return state;
}

LinkFigures sum_figures() {
  LinkFigures sum;
  change_lanes([&](Lane& lane) {
    const LinkFigures& figures = lane.remote->board().figures();
    sum.bytes_sent += figures.bytes_sent;
    sum.bytes_received += figures.bytes_received;
    sum.frames_replayed += figures.frames_replayed;
    sum.breaks += figures.breaks;
    sum.links += figures.links;
  });
  return sum;
}

TransportSetup on_this_node(TransportSetup setup) {
  setup.job_size = this_node().job().size;
  setup.node_size = this_node().job().local_size;
  setup.node_rank = static_cast<int>(this_node().self());
  return setup;
}

// Peers go on serving meanwhile, since no rank commits before all have done this.
void drain_accesses() {
  const Nanoseconds deadline = ipc::now() + longest_drain;
  for (; ipc::now() < deadline; sched_yield()) {
    bool idle = true;
    change_lanes([&](Lane& lane) {
      lane.remote->board().remote_access().pause(true);
      idle &= lane.remote->board().remote_access().idle();
    });
    if (idle) return;
    change_lanes([&](Lane& lane) {
      lane.remote->poll(Driver::service);
      lane.remote->board().flush();
      lane.announce();
    });
  }
}

Result<> start(Attachment& attachment) {
  const Job& job = this_node().job();
  const TransportSetup setup{job.self, lane_count, !job.several_hosts, job.secret, attachment.address};
  attachment.transport = WEFT_TRY(open_transport(attachment.choice, on_this_node(setup)));
  attachment.address = attachment.transport->address();
  return {};
}

// A sidecar that has been ended is left out: its files are gone, and its id may be another process's by now.
void tell_leftovers() {
  std::set<std::string> of_sidecars;
  for (const Attachment* attachment : {&state().serving, &state().prepared}) {
    if (!attachment->transport) continue;
    const pid_t sidecar = attachment->transport->sidecar_pid();
    for (std::string& pattern : leftovers_of(*attachment->choice.plugin, sidecar != 0 ? sidecar : getpid())) {
      (sidecar != 0 ? of_sidecars : state().own_leftovers).insert(std::move(pattern));
    }
  }
  std::set<std::string> all = state().own_leftovers;
  all.merge(of_sidecars);
  if (std::exchange(state().told_leftovers, all) != all) state().directory->note_leftovers(all);
}

// With no transport, it only takes the links off the former one.
void attach(Attachment& attachment, Transport* transport) {
  attachment.started_at = ipc::now();
  attachment.received_before = 0;
  change_lanes([&](Lane& lane) {
    link::Switchboard& board = lane.remote->board();
    attachment.received_before += board.figures().bytes_received;
    board.attach(transport != nullptr ? &transport->port(lane.index) : nullptr, attachment.epoch);
  });
}

void count_vain_start(Attachment& serving, std::string_view cause) {
  if (++serving.vain_starts < most_vain_starts) return;
  address_book().report_failure(serving.epoch, fmt::format("{} has failed {} times in a row: {}",
                                                           serving.choice.title(), serving.vain_starts, cause));
}

void bury(Attachment& serving, const std::string& cause) {
  const LinkFigures figures = sum_figures();
  const bool carried = figures.links == 0 || figures.bytes_received > serving.received_before;
  if (carried && ipc::now() - serving.started_at > shortest_service) {
    serving.vain_starts = 0;
  } else {
    count_vain_start(serving, cause);
  }
  attach(serving, nullptr);
  serving.transport.reset();
}

bool revive(Attachment& serving) {
  const std::string former = serving.address;
  if (!start(serving)) {
    count_vain_start(serving, std::string(last_failure()));
    return false;
  }
  if (serving.address != former) state().directory->publish_address(serving.epoch, serving.address);
  attach(serving, serving.transport.get());
  tell_leftovers();
  return true;
}

}  // namespace

void open_links(Directory& directory) {
  const std::lock_guard lock(state().mutex);
  state().directory = &directory;
  address_book().open(directory);
}

Result<std::string> prepare_transport(Epoch epoch, std::string_view request) {
  Attachment attachment{epoch, WEFT_TRY(find_transports(request)).front()};
  WEFT_TRY(start(attachment));
  drain_accesses();
  const std::lock_guard lock(state().mutex);
  state().prepared = std::move(attachment);
  tell_leftovers();
  return state().prepared.address;
}

void commit_transport() {
  const std::lock_guard lock(state().mutex);
  if (state().prepared.epoch == Epoch::none) return;
  Attachment& serving = state().serving;
  const Attachment former = std::exchange(serving, std::exchange(state().prepared, {}));
  attach(serving, serving.transport.get());
  address_book().forget_before(serving.epoch);
  tell_leftovers();
}

void abandon_transport() {
  const std::lock_guard lock(state().mutex);
  state().prepared = {};
  tell_leftovers();
  change_lanes([](Lane& lane) {
    lane.remote->board().remote_access().pause(false);
    lane.announce();
  });
}

void learn_address(Epoch epoch, Rank peer, std::string_view address, std::string_view host) {
  const std::lock_guard lock(state().mutex);
  // A peer may have prepared sooner than this rank.
  if (epoch < state().serving.epoch) return;
  const unsigned lanes = address_book().learn(epoch, peer, address, host);
  if (epoch != state().serving.epoch) return;
  change_lanes([&](Lane& lane) { lane.remote->board().introduce(peer, address); }, lanes);
}

void learn_of_end(Rank peer) {
  address_book().forget(peer);
  change_lanes([&](Lane& lane) {
    lane.remote->end(peer);
    lane.announce();
  });
}

LinkStatus link_status() {
  const std::lock_guard lock(state().mutex);
  const Attachment& serving = state().serving;
  if (serving.epoch == Epoch::none) return {};
  return {sum_figures(), serving.epoch, serving.choice.plugin->name, serving.choice.plugin->version,
          serving.transport ? serving.transport->sidecar_pid() : 0};
}

Supervision supervise_transport() {
  const std::lock_guard lock(state().mutex);
  Attachment& serving = state().serving;
  if (serving.epoch == Epoch::none) return {};
  if (!serving.transport && !revive(serving)) return {-1, pause_after_failed_start};
  if (Result<Nanoseconds> wait = serving.transport->supervise()) return {serving.transport->alarm(), *wait};
  bury(serving, std::string(last_failure()));
  return {-1, 0};
}

}  // namespace weft
