#include "plugins/transport/tcp/lane.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "plugins/transport/tcp/sockets.hpp"
#include "plugins/transport/tcp/system_calls.hpp"

namespace weft::tcp {
namespace {

using ipc::microsecond;
using ipc::Nanoseconds;

// Each costs a system call in every poll, where one epoll_wait serves all the cold ones.
constexpr std::size_t most_hot = 2;
constexpr std::uint32_t reads_until_hot = 4;
constexpr Nanoseconds silence_until_cold = 2 * ipc::millisecond;
// How long the cold connections wait for a look while they are quiet, and the hot ones are idle or busy.
constexpr Nanoseconds cold_period = 10 * microsecond;
constexpr Nanoseconds cold_period_when_busy = 100 * microsecond;

// Receipts ride on the frames that go back, since a send of their own costs as much as copying 32 KiB.
constexpr std::uint64_t most_receipts_owed = 4;
constexpr Nanoseconds receipt_delay = 20 * microsecond;

// What is read ahead may turn out to be payload, which is then copied twice. After a payload, that is likely.
// A second system call costs as much as copying 32 KiB, so a frame with that much still comes in one.
constexpr std::size_t read_ahead = 36 << 10;
constexpr std::size_t short_read_ahead = 1 << 10;

std::size_t lending_threshold(const weft_host& host) {
  const bool lends = lending_pays() || host.setting_number(&host, "always_lend") != 0;
  return lends ? host.setting_number(&host, "lending_threshold") : 0;
}

// The payload's size, weighted by what lending it gained in trials. Memory that is soon written again is dear to lend,
// since the receiver's cache has it by then. Where payloads go both ways in turn, the two copies would overlap anyway.
std::size_t worth_of_loan(const weft_frame& frame, const Connection& connection) {
  if (frame.head_size > HeadPages::longest_head || frame.original == WEFT_ORIGINAL_IN_EXCHANGE) return 0;
  if (frame.original == WEFT_FRESH_COPY) return frame.payload_size;
  return connection.reader.expected_payload() == 0 ? std::size_t{4} * frame.payload_size : frame.payload_size / 2;
}

}  // namespace

Lane::Lane(const weft_host& host, const Identity& identity, const Address& own, ipc::Descriptor listener)
    : host_(host),
      identity_(identity),
      own_(own),
      listener_(std::move(listener)),
      epoll_(ipc::above_standard_streams(epoll_create1(EPOLL_CLOEXEC))),
      alarm_(ipc::above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))),
      lender_(lending_threshold(host)),
      buffer_(std::make_unique_for_overwrite<std::byte[]>(read_ahead)) {
  epoll_event callers{EPOLLIN | EPOLLET, {.ptr = &listener_}};
  epoll_event alarm{EPOLLIN, {.ptr = &alarm_}};
  require(epoll_ && alarm_ && epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, listener_.get(), &callers) == 0 &&
              epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, alarm_.get(), &alarm) == 0,
          "make an epoll set");
}

Lane::~Lane() {
  hang_up(listener_);
  for (Connection& connection : greeting_) hang_up(connection.socket);
  for (Connection& connection : open_) hang_up(connection.socket);
}

Peer& Lane::find(weft_peer name) {
  if (latest_ == nullptr || latest_->name != name) {
    latest_ = &peers_[name];
    latest_->name = name;
  }
  return *latest_;
}

weft_outcome Lane::post(weft_peer name, const weft_frame& frame) {
  Peer& peer = find(name);
  if (!peer.failure.empty()) return WEFT_RETRY;
  if (peer.main == nullptr) [[unlikely]] {
    if (peer.dial == nullptr) dial(peer);
    return WEFT_RETRY;
  }
  Connection& connection = *peer.main;
  if (!connection.writer.idle() || (peer.surplus != nullptr && peer.surplus->handshake.dialling())) return WEFT_RETRY;
  const bool lends = lender_.would_lend(worth_of_loan(frame, connection));
  if (!write(connection, lends ? Prefix::Kind::lent_frame : Prefix::Kind::frame, frame)) return WEFT_RETRY;
  if (lends) {
    connection.lent.push_back(frame.token);
  } else if (connection.writer.holds_payload()) {
    connection.held = frame.token;
  } else {
    return WEFT_DONE;
  }
  return WEFT_POSTED;
}

// Says whether the connection is still there.
bool Lane::write(Connection& connection, Prefix::Kind kind, const weft_frame& frame) {
  const std::uint16_t receipts = std::min<std::uint64_t>(connection.reader.receipts_owed, UINT16_MAX);
  connection.receipts_due = (connection.reader.receipts_owed -= receipts) > 0;
  if (connection.writer.write(connection.socket.get(), {kind, receipts, frame.head_size, frame.payload_size}, frame,
                              lender_)) {
    watch(connection);
  } else {
    lose(*connection.peer, strerrordesc_np(errno));
  }
  return connection.stage == Connection::Stage::open;
}

[[gnu::always_inline]] inline bool Lane::read(Connection& connection, weft_transport_events& events) {
  const std::span<std::byte> gap = connection.reader.gap();
  std::array<iovec, 2> pieces{{{gap.data(), gap.size()}, {buffer_.get(), short_read_ahead}}};
  const std::size_t ahead = connection.reader.expected_payload() > read_ahead ? short_read_ahead : read_ahead;
  const ssize_t count = gap.empty() ? receive_bytes(connection.socket.get(), {buffer_.get(), ahead})
                                    : receive_pieces(connection.socket.get(), pieces);
  if (count < 0 && errno == EAGAIN) return false;
  Peer& peer = *connection.peer;
  if (count <= 0) {
    lose(peer, count == 0 ? "the other end closed it" : strerrordesc_np(errno));
    return true;
  }
  connection.heard_at = now_;
  const std::size_t in_gap = std::min<std::size_t>(count, gap.size());
  connection.reader.take(in_gap, {buffer_.get(), count - in_gap}, peer.name, events);
  if (connection.reader.receipts_heard > 0) take_receipts(connection, events);
  if (connection.reader.state() == FrameReader::State::farewell) take_farewell(connection);
  if (connection.reader.state() == FrameReader::State::malformed) lose(peer, "a malformed frame came through it");
  return true;
}

[[gnu::always_inline]] inline bool Lane::serve(Connection& connection, weft_transport_events& events) {
  // Nothing from a new connection may come before the news that the old one broke.
  if (connection.stage != Connection::Stage::open || !connection.peer->failure.empty()) return false;
  const bool wrote = connection.has_output() && flush(connection, events);
  if (connection.stage != Connection::Stage::open) return wrote;
  const bool heard = read(connection, events);
  const std::uint64_t owed = connection.reader.receipts_owed;
  if (owed > 0 && (!connection.hot || owed >= most_receipts_owed || now_ - connection.heard_at > receipt_delay)) {
    connection.receipts_due = true;
    watch(connection);
  }
  return heard || wrote;
}

bool Lane::poll(weft_transport_events& events) {
  now_ = ipc::now();
  bool moved = false;
  // By index and backwards, since an event may close any of them.
  for (std::size_t index = hot_.size(); index-- > 0;) {
    if (index < hot_.size()) moved |= serve(*hot_[index], events);
  }
  if (hot_.empty() || now_ - cold_busy_at_ < silence_until_cold ||
      now_ - cold_polled_at_ > (moved ? cold_period_when_busy : cold_period)) {
    moved |= poll_cold(events);
  }
  if (!failed_.empty()) moved |= report_failures(events);
  if (!closed_.empty()) closed_.clear();
  return moved;
}

bool Lane::poll_cold(weft_transport_events& events) {
  cold_polled_at_ = now_;
  std::array<epoll_event, 64> ready;
  const long count = syscall(SYS_epoll_pwait, epoll_.get(), ready.data(), ready.size(), 0, nullptr, 0);
  bool moved = false;
  for (const epoll_event& event : std::span(ready.data(), std::max(count, 0L))) {
    if (event.data.ptr == &listener_) {
      accept_at_ = now_;
    } else if (event.data.ptr != &alarm_) {
      auto& connection = *static_cast<Connection*>(event.data.ptr);
      moved |= connection.stage == Connection::Stage::greeting ? greet(connection) : serve(connection, events);
      if (connection.stage == Connection::Stage::open && ++connection.cold_reads >= reads_until_hot) warm(connection);
      if (!connection.hot) cold_busy_at_ = now_;
    }
  }
  if (accept_at_ <= now_) moved |= accept();
  while (!greeting_.empty() && greeting_.front().deadline <= now_) expire(greeting_.front());
  return moved;
}

void Lane::take_receipts(Connection& connection, weft_transport_events& events) {
  for (std::uint64_t& heard = connection.reader.receipts_heard;
       heard > 0 && connection.stage == Connection::Stage::open; --heard) {
    // The last one lent cannot have been read if it has not all left.
    if (connection.lent.size() <= (connection.writer.holds_payload() && !connection.held ? 1 : 0)) {
      return lose(*connection.peer, "a receipt came for nothing");
    }
    const std::uint64_t token = connection.lent.front();
    connection.lent.erase(connection.lent.begin());
    events.sent(&events, connection.peer->name, token);
  }
}

bool Lane::flush(Connection& connection, weft_transport_events& events) {
  if (connection.writer.idle()) {
    write(connection, std::exchange(connection.owes_farewell, false) ? Prefix::Kind::farewell : Prefix::Kind::receipts);
    return true;
  }
  bool moved = false;
  if (!connection.writer.resume(connection.socket.get(), lender_, moved))
    lose(*connection.peer, strerrordesc_np(errno));
  watch(connection);
  if (connection.held && connection.writer.idle() && connection.stage == Connection::Stage::open) {
    events.sent(&events, connection.peer->name, *std::exchange(connection.held, {}));
  }
  return moved;
}

void Lane::warm(Connection& connection) {
  if (hot_.size() == most_hot) {
    Connection& quietest = **std::ranges::min_element(hot_, {}, &Connection::heard_at);
    if (now_ - quietest.heard_at < silence_until_cold) return;
    cool(quietest);
  }
  if (connection.stage != Connection::Stage::open) return;
  hot_.push_back(&connection);
  connection.hot = true;
  cold_busy_at_ = 0;
  watch(connection);
  rouse();
}

void Lane::cool(Connection& connection) {
  std::erase(hot_, &connection);
  connection.hot = false;
  connection.cold_reads = 0;
  connection.receipts_due = connection.reader.receipts_owed > 0;
  watch(connection);
}

// Brings the epoll set up to date. A socket that is in it makes every packet dearer, which is why hot ones leave.
void Lane::watch(Connection& connection) {
  const bool writing = connection.handshake.outgoing() != nullptr || connection.has_output();
  const bool absent = connection.hot || connection.stage == Connection::Stage::closed;
  epoll_event event{absent ? 0U : writing ? EPOLLIN | EPOLLOUT : EPOLLIN, {.ptr = &connection}};
  if (event.events == connection.watched) return;
  const int change = absent ? EPOLL_CTL_DEL : connection.watched == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  if (epoll_ctl(epoll_.get(), change, connection.socket.get(), &event) == 0) {
    connection.watched = event.events;
  } else if (connection.stage == Connection::Stage::open) {
    lose(*connection.peer, "there is no room in the epoll set. Check fs.epoll.max_user_watches");
  }
}

// Tells a thread that waits on the descriptor that what arm() promised it no longer holds.
void Lane::rouse() {
  if (sleeper_ != Sleeper::armed) return;
  sleeper_ = Sleeper::roused;
  eventfd_write(alarm_.get(), 1);
}

Nanoseconds Lane::arm() {
  eventfd_t rings = 0;
  if (std::exchange(sleeper_, Sleeper::armed) == Sleeper::roused) eventfd_read(alarm_.get(), &rings);
  while (!hot_.empty()) cool(*hot_.back());
  if (!failed_.empty()) return 0;
  const Nanoseconds deadline = greeting_.empty() ? accept_at_ : std::min(accept_at_, greeting_.front().deadline);
  return deadline == WEFT_NO_DEADLINE ? deadline : std::max<Nanoseconds>(deadline - ipc::now(), 0);
}

}  // namespace weft::tcp
