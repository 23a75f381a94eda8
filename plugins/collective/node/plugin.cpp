// The node plugin's side of the mover's contract: it decides which series get shared memory, and maps it.
#include <cstring>
#include <memory>
#include <mutex>
#include <new>

#include "plugins/collective/node/crew.hpp"

namespace weft::node {
namespace {

const weft_host* host = nullptr;

struct Invitation {
  weft_ticket ticket;
  Tuning tuning;
};
static_assert(sizeof(Invitation) <= sizeof(weft_invitation));

std::int64_t setting(const char* name) { return host->setting_number(host, name); }

// Setting up takes about as long as a thousand short collectives save. A series that has not lasted that long is a bet,
// and a process makes only so many of those as cost it a small share of its time.
class Bets {
 public:
  bool allow(std::uint64_t uses) {
    if (uses >= sure_uses) return true;
    const std::lock_guard lock(mutex_);
    const ipc::Nanoseconds now = ipc::now();
    if (paid_until_ > now + burst * interval) return false;
    paid_until_ = std::max(paid_until_, now) + interval;
    return true;
  }

 private:
  static constexpr std::uint64_t sure_uses = 1000;
  static constexpr ipc::Nanoseconds interval = 20 * ipc::millisecond;
  static constexpr int burst = 32;

  std::mutex mutex_;
  ipc::Nanoseconds paid_until_ = 0;
};

constinit Bets bets;
constinit std::atomic<Bytes> memory_held = 0;

// A program has few series that are busy, and mostly those are its first. The rest get less, so that many fit.
Bytes room_for_another_series() {
  constexpr int part = 4;
  constexpr Bytes least_room = 16 << 10;
  const Bytes room = setting("room");
  return memory_held + room <= setting("memory_limit") / part ? room : std::max(room / part, least_room);
}

// This rank's share of an arena, counted against its limit, and the mapping.
class Tenancy {
 public:
  Tenancy(int ranks, Bytes room) : size_(Arena(nullptr, ranks, room).size()), share_(size_ / ranks) {
    within_limit_ = (memory_held += share_) <= setting("memory_limit");
  }
  Tenancy(const Tenancy&) = delete;
  ~Tenancy() {
    if (segment_ != nullptr) sharing->release(segment_);
    memory_held -= share_;
  }

  bool create(weft_ticket& ticket) { return within_limit_ && (segment_ = sharing->create(size_, &ticket)) != nullptr; }
  bool attach(weft_ticket ticket) { return within_limit_ && (segment_ = sharing->attach(ticket)) != nullptr; }
  std::byte* base() const { return static_cast<std::byte*>(sharing->address(segment_)); }
  void withdraw() { sharing->withdraw(segment_); }

 private:
  Bytes size_;
  Bytes share_;
  bool within_limit_;
  weft_segment* segment_ = nullptr;
};

struct Member : Crew {
  Member(const Arena& arena, const weft_series& series, const Tuning& tuning, std::unique_ptr<Tenancy> tenancy)
      : Crew(arena, series.rank, tuning,
             {sharing->wake, {series.members, series.members + series.size}, series.context}),
        tenancy(std::move(tenancy)) {}

  std::unique_ptr<Tenancy> tenancy;
};

weft_crew* move_in(const weft_series& series, const Tuning& tuning, std::unique_ptr<Tenancy> tenancy) {
  const Arena arena(tenancy->base(), series.size, tuning.room);
  if (series.size > tuning.flat_ranks && !tuning.crowded) {
    Seat& seat = arena.desk(series.rank).seat;
    sharing->locate(&seat.cache, &seat.memory);
  }
  return new Member(arena, series, tuning, std::move(tenancy));
}

weft_crew* found(const weft_series* series, weft_invitation* words) try {
  const bool crowded = series->crowded != 0;
  Invitation invitation{.tuning = {.room = room_for_another_series(),
                                   .flat_ranks = setting(crowded ? "crowded_flat_ranks" : "flat_ranks"),
                                   .flat_bytes = setting(crowded ? "crowded_flat_bytes" : "flat_bytes"),
                                   .tree_bytes = setting("tree_bytes"),
                                   .mapped_loan_bytes = setting("mapped_loan_bytes"),
                                   .private_loan_bytes = setting("private_loan_bytes"),
                                   .uncached_bytes = setting("uncached_bytes"),
                                   .crowded = crowded}};
  if (series->size > Desk::most_ranks || !bets.allow(series->uses)) return nullptr;
  auto tenancy = std::make_unique<Tenancy>(series->size, invitation.tuning.room);
  if (!tenancy->create(invitation.ticket)) return nullptr;
  std::memcpy(words, &invitation, sizeof invitation);
  return move_in(*series, invitation.tuning, std::move(tenancy));
} catch (const std::bad_alloc&) {
  return nullptr;
}

weft_crew* join(const weft_series* series, const weft_invitation* words) try {
  Invitation invitation;
  std::memcpy(&invitation, words, sizeof invitation);
  auto tenancy = std::make_unique<Tenancy>(series->size, invitation.tuning.room);
  return tenancy->attach(invitation.ticket) ? move_in(*series, invitation.tuning, std::move(tenancy)) : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

constexpr weft_mover_calls calls{
    .found = found,
    .join = join,
    .confirm = [](weft_crew* crew) { static_cast<Member*>(crew)->tenancy->withdraw(); },
    .leave = [](weft_crew* crew) { delete static_cast<Member*>(crew); },
    .begin = Crew::begin,
    .advance = Crew::advance,
    .skip = Crew::skip,
};

}  // namespace

WEFT_PLUGIN_ENTRY(collective, services) {
  host = services;
  sharing = static_cast<const weft_sharing_services*>(host->services(host, WEFT_SHARING_SERVICES));
  datatypes = static_cast<const weft_datatype_services*>(host->services(host, WEFT_DATATYPE_SERVICES));
  heap = static_cast<const weft_heap_services*>(host->services(host, WEFT_HEAP_SERVICES));
  if (sharing != nullptr && heap != nullptr && datatypes != nullptr) return &calls;
  host->explain_failure(host, "it runs only inside a rank");
  return nullptr;
}

}  // namespace weft::node
