#include "plugins/onesided/server.hpp"

#include <utility>

namespace weft::onesided {
namespace {

// How long a rank of another node lets earlier waiters go first. Without a bound, a holder that needs the newcomer's
// help to finish would wait for ever.
constexpr ipc::Nanoseconds courtesy = ipc::millisecond;

}  // namespace

Server::~Server() {
  for (const weft_type* type : types_) services.datatypes->release(type);
}

void Server::take(const Record& request) {
  if (!has_kept() && may_serve(request.heading.kind)) return serve(request);
  // A record's body follows its heading.
  kept_.insert(kept_.end(), request.body.next - sizeof(Heading), request.body.next + request.body.left);
}

bool Server::advance() {
  bool moved = false;
  while (!transfers_.empty() && services.teams->reap(&station_.team, &transfers_.front(), nullptr) != 0) {
    transfers_.pop_front();
    moved = true;
  }
  if (lock_ == Lock::wanted && try_to_grant()) {
    count_waiter(-1);
    moved = true;
  }
  if (!has_kept()) return moved;
  Reader records{kept_.data() + served_, static_cast<Bytes>(kept_.size() - served_)};
  for (Record request{}; take_record(records, request) && may_serve(request.heading.kind); moved = true) {
    served_ = records.next - kept_.data();
    serve(request);
  }
  if (!has_kept() && kept_.capacity() > WEFT_LONGEST_ACTIVE_MESSAGE) {
    kept_ = std::vector<std::byte>();
    served_ = 0;
  } else if (served_ > kept_.size() / 2) {
    kept_.erase(kept_.begin(), kept_.begin() + static_cast<std::ptrdiff_t>(std::exchange(served_, 0)));
  }
  return moved;
}

void Server::serve(const Record& request) {
  const bool flag = request.heading.slot != 0;
  switch (request.heading.kind) {
    case Kind::define: return define(request);
    case Kind::lock: return want_lock(flag);
    case Kind::unlock: unlock(); [[fallthrough]];
    case Kind::flush: answer(0); return;
    case Kind::fence:
      ++fences_;
      ++station_.arrived_at_fence;
      station_.requests_before_fence |= flag;
      return;
    case Kind::complete: ++station_.completions; return;
    case Kind::order: return;
    default:
      if (const int error_class = serve_access(request)) refuse(request.heading.kind, error_class);
  }
}

int Server::serve_access(const Record& request) {
  const Heading& heading = request.heading;
  Reader body = request.body;
  Bytes offset = 0;
  Part part{heading.length, 0, heading.length};
  if (!body.take(offset) || (has_part(heading) && !body.take(part)) || heading.slot > type_slots) return MPI_ERR_INTERN;
  if (part.at < 0 || part.length <= 0 || part.total < part.at || part.length > part.total - part.at)
    return MPI_ERR_INTERN;
  if (!is_long(heading.kind) && part.length > longest_part) return MPI_ERR_INTERN;
  weft_buffer elements{address_at(offset), part.total, heading.slot != 0 ? types_[heading.slot - 1] : nullptr,
                       station_.memory_kind};
  if (heading.slot != 0 && elements.layout == nullptr) return MPI_ERR_NO_MEM;
  const bool inside = station_.dynamic ? station_.regions.cover(elements, part.at, part.length)
                                       : Extent{station_.memory.size, 1}.locate(0, span_of(elements), offset);
  if (!inside) return MPI_ERR_RMA_RANGE;
  if (station_.dynamic) elements.memory = station_.regions.kind_of(elements);

  const Bytes base = number_of(station_.memory.base);
  if (heading.kind == Kind::put) {
    if (body.left != part.length) return MPI_ERR_INTERN;
    unpack(moved_by(elements, base), part.at, body.next, part.length);
  } else if (heading.kind == Kind::get) {
    pack(moved_by(elements, base), part.at, answer(part.length), part.length);
  } else if (is_long(heading.kind)) {
    begin_transfer(heading.kind, moved_by(elements, base));
  } else {
    const Accumulation* how = find_accumulation(heading.name);
    if (how == nullptr || body.left != how->operand_size(part.length)) return MPI_ERR_INTERN;
    if (part.length != how->width && part.length % how->width != 0) return MPI_ERR_INTERN;
    station_.domain.accumulate({elements, base, station_.board.own_seat(), nullptr}, part.at, part.length, *how,
                               body.left > 0 ? body.next : nullptr,
                               heading.kind == Kind::fetch ? answer(part.length) : nullptr);
  }
  return MPI_SUCCESS;
}

// The origin hears of the fault before its request seems complete.
void Server::refuse(Kind kind, int error_class) {
  outbox_.add({.kind = Kind::fault, .length = static_cast<std::uint16_t>(error_class)});
  if (kind == Kind::get || kind == Kind::fetch) answer(0);
  if (!is_long(kind)) return;
  outbox_.send();
  begin_transfer(kind, {});
}

void Server::begin_transfer(Kind kind, const weft_buffer& elements) {
  weft_transfer*& transfer = transfers_.emplace_back();
  weft_team* team = &station_.team;
  const int error = kind == Kind::long_put ? services.teams->begin_receive(team, &elements, rank_, put_tag, &transfer)
                                           : services.teams->begin_send(team, &elements, rank_, get_tag, &transfer);
  if (error != MPI_SUCCESS) give_up(services.teams->failure_text());
}

std::byte* Server::answer(Bytes length) {
  return outbox_.add({.kind = Kind::answer, .size = static_cast<std::uint16_t>(length)});
}

void Server::define(const Record& request) {
  definition_.insert(definition_.end(), request.body.next, request.body.next + request.body.left);
  if (request.heading.slot == 0) return;
  const weft_type*& type = types_[request.heading.length % type_slots];
  services.datatypes->release(type);
  type = services.datatypes->deserialize(definition_.data(), std::ssize(definition_));
  definition_ = std::vector<std::byte>();
}

void Server::want_lock(bool exclusive) {
  if (lock_ != Lock::none) return refuse(Kind::lock, MPI_ERR_RMA_SYNC);
  lock_ = Lock::wanted;
  exclusive_ = exclusive;
  wanted_since_ = ipc::now();
  if (station_.waiters > 0 || !try_to_grant()) count_waiter(1);
}

bool Server::try_to_grant() {
  const Locks& locks = station_.locks;
  const int seat = station_.board.own_seat();
  const bool others_first = locks.has_waiting_seats(seat) || (!exclusive_ && station_.exclusive_waiters > 0);
  if (others_first && ipc::now() - wanted_since_ < courtesy) return false;
  const bool joins = !exclusive_ && station_.sharers > 0;
  if (!joins && !(locks.looks_free(seat, exclusive_) && locks.try_lock(seat, locks.proxy(), exclusive_))) return false;
  if (!exclusive_) ++station_.sharers;
  lock_ = Lock::held;
  return true;
}

void Server::count_waiter(int change) {
  station_.waiters += change;
  if (exclusive_) station_.exclusive_waiters += change;
  station_.locks.set_waiting(station_.board.own_seat(), station_.locks.proxy(), station_.waiters > 0);
}

void Server::unlock() {
  if (std::exchange(lock_, Lock::none) != Lock::held) return;
  if (!exclusive_ && --station_.sharers > 0) return;
  station_.locks.unlock(station_.board.own_seat(), station_.locks.proxy(), exclusive_);
}

}  // namespace weft::onesided
