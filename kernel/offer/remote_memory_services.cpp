#include <bit>
#include <cstring>

#include "kernel/link/remote_access.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/plugin_team.hpp"
#include "kernel/offer/tables.hpp"

struct weft_exposure {};

namespace weft {
namespace {

static_assert(sizeof(link::RegionKey) == sizeof(weft_exposure_key::words));

struct Exposure final : weft_exposure, link::AccessWatcher {
  Exposure(PluginTeam& team, void* base, Bytes size)
      : team(team), access(team.lane().remote->board().remote_access()), region(access.expose(base, size)) {}
  Exposure(const Exposure&) = delete;
  ~Exposure() { access.withdraw(region); }

  void access_ended(std::uint64_t token, bool lost) override {
    reinterpret_cast<weft_access*>(token)->state = lost ? WEFT_ACCESS_LOST : WEFT_ACCESS_DONE;
    team.lane().remote->note_news();
  }

  PluginTeam& team;
  link::RemoteAccess& access;
  link::RemoteAccess::Region region;
};

Exposure& own(weft_exposure* exposure) { return *static_cast<Exposure*>(exposure); }

bool is_of_one_job(const Group& group) {
  const Members& members = group.members();
  for (int index = 1; index < members.run_count(); ++index) {
    if (members.run(index).job != members.run(0).job) return false;
  }
  return true;
}

weft_exposure* expose(weft_team* given, void* base, Bytes size) noexcept {
  auto& team = *static_cast<PluginTeam*>(given);
  weft_exposure* exposure = nullptr;
  serve([&] {
    // Another job has transports of its own.
    if (team.lane().remote && is_of_one_job(team.group())) exposure = new Exposure(team, base, size);
    return Result<>();
  });
  return exposure;
}

void withdraw(weft_exposure* exposure) noexcept { delete &own(exposure); }

std::uint64_t offer(weft_exposure* exposure) noexcept {
  const link::RemoteAccess& access = own(exposure).access;
  return access.offered() ? static_cast<std::uint64_t>(access.epoch()) + 1 : 0;
}

int has_atomics(weft_exposure* exposure) noexcept { return own(exposure).access.offers_atomics() ? 1 : 0; }

void make_key(weft_exposure* exposure, weft_exposure_key* key) noexcept {
  *key = {};
  const std::optional<link::RegionKey> made = own(exposure).access.key_of(own(exposure).region);
  if (!made) return;
  key->offer = offer(exposure);
  std::memcpy(key->words, &*made, sizeof *made);
}

weft_access_state state_after(link::AccessOutcome outcome) {
  switch (outcome) {
    case link::AccessOutcome::done: return WEFT_ACCESS_DONE;
    case link::AccessOutcome::posted: return WEFT_ACCESS_POSTED;
    case link::AccessOutcome::retry: return WEFT_ACCESS_NEW;
    default: return WEFT_ACCESS_STALE;
  }
}

void start(weft_exposure* given, std::int32_t rank, const weft_exposure_key* key, weft_access* access) noexcept {
  Exposure& exposure = own(given);
  const ProcessName peer = exposure.team.peers().member(Rank{rank});
  access->state = WEFT_ACCESS_STALE;
  if (exposure.team.trouble.any()) return;
  serve([&] {
    using Kind = link::Access::Kind;
    const Kind kind = access->kind == WEFT_ACCESS_READ    ? Kind::read
                      : access->kind == WEFT_ACCESS_WRITE ? Kind::write
                                                          : Kind::atomic;
    const weft_atomic operation = access->kind == WEFT_ACCESS_ADD    ? WEFT_FETCH_ADD
                                  : access->kind == WEFT_ACCESS_SWAP ? WEFT_SWAP
                                                                     : WEFT_COMPARE_SWAP;
    const auto token = reinterpret_cast<std::uint64_t>(access);
    const link::Access asked{kind,  access->offset, access->local,   access->size,    &exposure,
                             token, operation,      access->operand, access->expected};
    access->state = state_after(exposure.access.start(peer.rank, std::bit_cast<link::RegionKey>(key->words), asked));
    return Result<>();
  });
}

}  // namespace

const weft_remote_memory_services remote_memory_services{.size = sizeof(weft_remote_memory_services),
                                                         .expose = expose,
                                                         .withdraw = withdraw,
                                                         .offer = offer,
                                                         .has_atomics = has_atomics,
                                                         .key = make_key,
                                                         .start = start};

}  // namespace weft
