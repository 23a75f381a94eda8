#include "plugins/io/posix/file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "plugins/io/posix/agreement.hpp"
#include "plugins/io/posix/independent.hpp"
#include "plugins/io/posix/two_phase.hpp"

namespace weft::posix {
namespace {

// Copying up to this much to or from the page cache takes less time than waking a thread to do it.
constexpr Bytes immediate_limit = 256 * kibibyte;

// The program may change its directory before it closes the file.
std::string absolute(const std::string& path) {
  if (path.starts_with('/')) return path;
  const std::unique_ptr<char, decltype(&std::free)> directory(getcwd(nullptr, 0), std::free);
  if (!directory) fail_to("find the directory of", path);
  return directory.get() + ("/" + path);
}

Company company_in(const weft_team& team) {
  if (team.nodes == nullptr) return {team.size, team.rank};
  const auto among_first = [&](int ranks) {
    return static_cast<int>(std::count(team.nodes, team.nodes + ranks, team.nodes[team.rank]));
  };
  return {among_first(team.size), among_first(team.rank)};
}

}  // namespace

Bytes File::open(const char* name, int mode, Outcome outcome, std::span<const weft_io_hint> hints) {
  posix::agree(team_, outcome, mode, "amode");
  const std::string path = path_of(name);
  doomed_ = (mode & MPI_MODE_DELETE_ON_CLOSE) != 0;
  const bool shared = team_.nodes != nullptr;
  struct {
    Hints hints;
    weft_ticket ticket;
    Bytes start;
    bool opened;
  } first{};
  // Rank 0 goes first, so that only one creates the file.
  if (team_.rank == 0) {
    first.opened = outcome.attempt([&] {
      first.hints.set_listed(host->setting_text(host, "hints"));
      first.hints.set(hints);
      if ((mode & MPI_MODE_CREATE) == 0) first.hints.permissions = -1;
      if (doomed_) doomed_path_ = absolute(path);
      storage_.open(path, mode, first.hints.permissions >= 0 ? first.hints.permissions : DEFFILEMODE, shared);
      first.hints.suit(storage_.local(), storage_.block_size());
      if ((mode & MPI_MODE_APPEND) != 0) first.start = storage_.size();
      first.ticket = ledger_.create(first.start);
    });
  }
  check(teams->broadcast(&team_, &first, sizeof first, 0));
  if (team_.rank != 0 && first.opened) {
    outcome.attempt([&] { storage_.open(path, mode & ~MPI_MODE_CREATE, 0, shared); });
    ledger_.join(first.ticket);
  }
  posix::agree(team_, outcome);
  hints_ = first.hints;
  company_ = company_in(team_);
  if (hints_.access_style[0] != '\0') storage_.advise(hints_.advice());
  return first.start;
}

void File::close() {
  drain();
  Outcome outcome;
  outcome.attempt([&] { ledger_.take_leave(); });
  outcome.attempt([&] { storage_.close(); });
  Workspace::trim();
  // The file is deleted even if a rank could not close it.
  Outcome closed;
  closed.attempt([&] { posix::agree(team_, outcome); });
  if (doomed_) lead(team_, [&] { remove_file(doomed_path_); });
  if (!closed.good()) throw Failure(closed.failure());
}

void File::drain() {
  independent_.drain();
  collective_.drain();
}

void File::agree(const Outcome& outcome, std::int64_t value, const char* subject) {
  drain();
  posix::agree(team_, outcome, value, subject);
}

void File::set_view(const weft_io_view& view) {
  view_ = View(view);
  set_shared_pointer(0);
}

// The others may use the pointer as soon as they return.
void File::set_shared_pointer(Bytes offset) {
  if (team_.rank == 0) ledger_.set_pointer(offset);
  check(teams->broadcast(&team_, &offset, sizeof offset, 0));
}

void File::set_hints(std::span<const weft_io_hint> hints) {
  Hints changed = hints_;
  changed.set(hints);
  changed.permissions = hints_.permissions;
  check(teams->broadcast(&team_, &changed, sizeof changed, 0));
  if (changed.advice() != hints_.advice()) storage_.advise(changed.advice());
  const std::lock_guard lock(hints_mutex_);
  hints_ = changed;
}

void File::get_hints(weft_io_take_hint* take, void* asker) const {
  const std::lock_guard lock(hints_mutex_);
  hints_.describe(team_, [&](const char* key, const std::string& value) { take(asker, key, value.c_str()); });
}

void File::set_size(Bytes size) {
  lead(team_, [&] { storage_.resize(size); });
}

void File::preallocate(Bytes size) {
  lead(team_, [&] { storage_.preallocate(size); });
}

void File::sync() {
  drain();
  Outcome outcome;
  outcome.attempt([&] { storage_.sync(); });
  posix::agree(team_, outcome);
}

Bytes File::place_in_rank_order(Bytes size) {
  drain();
  std::vector<Bytes> sizes(team_.size);
  check(teams->allgather(&team_, &size, sizes.data(), sizeof size));
  Bytes start = team_.rank == 0 ? ledger_.advance(std::reduce(sizes.begin(), sizes.end())) : 0;
  check(teams->broadcast(&team_, &start, sizeof start, 0));
  return std::reduce(sizes.begin(), sizes.begin() + team_.rank, start);
}

File::Order File::take_order(const weft_io_access& access) {
  Order order{access, Outcome(access.refusal), {access.offset}};
  if (access.place == WEFT_AT_SHARED_POINTER) order.place = ledger_.begin_advance(access.data.size);
  if (access.place == WEFT_IN_RANK_ORDER) order.place = {place_in_rank_order(access.data.size)};
  if (team_.size == 1) order.access.collective = 0;
  return order;
}

Bytes File::carry_out(Order& order) {
  Passage passage{storage_,
                  hints_,
                  view_,
                  company_,
                  order.access.data,
                  order.access.writes != 0,
                  hints_.sieved_writes && !atomic_ ? &ledger_ : nullptr};
  order.outcome.attempt([&] {
    passage.offset = ledger_.end_advance(order.place);
    if (!view_.empty()) passage.footprint = view_.footprint(passage.offset, passage.data.size);
  });
  if (order.access.collective == 0) {
    if (!order.outcome.good()) throw Failure(order.outcome.failure());
    return move_alone(passage);
  }
  const Bytes moved = move_together(passage, order.outcome);
  posix::agree(team_, order.outcome);
  return moved;
}

Bytes File::move_alone(const Passage& passage) {
  if (passage.footprint.size == 0) return 0;
  std::optional<LedgerClient::Turn> turn;
  if (atomic_) turn.emplace(ledger_, passage.footprint.hull, passage.writes);
  return move_independently(passage);
}

// Aggregators would mix the ranks' accesses window by window, which atomic mode forbids.
Bytes File::move_together(Passage& passage, Outcome& outcome) {
  if (!atomic_ && may_aggregate(passage.writes, hints_, team_)) {
    std::vector<Footprint> footprints(team_.size);
    check(teams->allgather(&team_, &passage.footprint, footprints.data(), sizeof(Footprint)));
    if (const std::optional<Division> division = divide(footprints, passage.writes, hints_, team_)) {
      return move_in_two_phases(passage, footprints, *division, team_, outcome);
    }
    const auto writers = std::ranges::count_if(footprints, [](const Footprint& of) { return of.size > 0; });
    passage.contended = passage.writes && hints_.local && company_.size > 1 && writers > 1;
  }
  Bytes moved = 0;
  outcome.attempt([&] { moved = move_alone(passage); });
  return moved;
}

Bytes File::access(const weft_io_access& access) {
  Order order = take_order(access);
  if (access.collective != 0) collective_.drain();
  return carry_out(order);
}

void File::start(const weft_io_access& access, weft_io_done* done, void* asker) {
  Order order = take_order(access);
  const bool collective = order.access.collective != 0;
  const bool immediate = !collective && !atomic_ && !hints_.sieved_writes && storage_.local() &&
                         access.data.size <= immediate_limit && order.place.reply_tag == 0;
  auto job = [this, order = std::move(order), done, asker]() mutable {
    Bytes moved = 0;
    const int error_class = answer([&] { moved = carry_out(order); });
    done(asker, error_class, moved);
  };
  immediate ? job() : (collective ? collective_ : independent_).push(std::move(job));
}

}  // namespace weft::posix
