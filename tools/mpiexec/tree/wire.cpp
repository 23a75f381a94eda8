#include "tools/mpiexec/tree/wire.hpp"

#include <sodium.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace weft::launch {
namespace {

// A frame is its length, the tag that authenticates the rest, and then this and the parcel's bytes, both encrypted.
struct Route {
  std::int32_t from;
  std::int32_t to;
};
using Length = std::uint32_t;  // of the parcel's bytes
constexpr std::size_t tag_size = crypto_aead_chacha20poly1305_ABYTES;
constexpr std::size_t overhead = sizeof(Length) + tag_size + sizeof(Route);

static_assert(crypto_aead_chacha20poly1305_NPUBBYTES == sizeof(std::uint64_t));
static_assert(crypto_aead_chacha20poly1305_KEYBYTES == sizeof(Key));

const std::uint8_t* nonce_of(const std::uint64_t& count) { return reinterpret_cast<const std::uint8_t*>(&count); }

std::string describe(int error) {
  if (error == ECONNRESET || error == EPIPE) return "its agent has ended";
  return error == ETIMEDOUT || error == EHOSTUNREACH ? "it has stopped answering" : std::strerror(error);
}

}  // namespace

Wire::Wire(EventLoop& loop, ipc::Descriptor socket, const Keys& keys)
    : loop_(loop), socket_(std::move(socket)), keys_(keys) {
  loop_.watch(socket_.get(), [this] {
    receive();
    if (awaits_room_) flush();
    deliver();
  });
}

void Wire::listen(Events events) {
  events_ = std::move(events);
  soon(&Wire::deliver);
}

void Wire::soon(void (Wire::*method)()) {
  loop_.after(Seconds(0), [this, method, self = weak_from_this()] {
    if (!self.expired()) (this->*method)();
  });
}

void Wire::send(const Parcel& parcel) {
  if (!socket_) return;
  // What one turn of the loop has to say leaves in one write.
  if (outgoing_.empty()) soon(&Wire::flush);
  const Length length = parcel.bytes.size();
  const Route route{parcel.from, parcel.to};
  outgoing_.resize(outgoing_.size() + overhead + length);
  std::uint8_t* const frame = &outgoing_[outgoing_.size() - overhead - length];
  std::uint8_t* const tag = frame + sizeof length;
  std::uint8_t* const body = tag + tag_size;
  std::memcpy(frame, &length, sizeof length);
  std::memcpy(body, &route, sizeof route);
  std::memcpy(body + sizeof route, parcel.bytes.data(), length);
  crypto_aead_chacha20poly1305_encrypt_detached(body, tag, nullptr, body, sizeof route + length, nullptr, 0, nullptr,
                                                nonce_of(++sent_), keys_.sending.data());
}

void Wire::flush() {
  if (!socket_) return;
  const ssize_t length = ::send(socket_.get(), outgoing_.data() + written_, outgoing_.size() - written_, MSG_NOSIGNAL);
  if (length < 0 && errno != EAGAIN) {
    const int error = errno;
    receive();  // its last words
    shut(describe(error));
    return soon(&Wire::deliver);
  }
  written_ += std::max<ssize_t>(length, 0);
  if (2 * written_ >= outgoing_.size())
    outgoing_.erase(outgoing_.begin(), outgoing_.begin() + std::exchange(written_, 0));
  if (std::exchange(awaits_room_, !outgoing_.empty()) != !outgoing_.empty()) {
    loop_.rewatch(socket_.get(), awaits_room_ ? EPOLLIN | EPOLLOUT : EPOLLIN);
  }
}

void Wire::receive() {
  std::array<std::uint8_t, 64 << 10> bytes;
  const ssize_t length = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (length > 0) {
    incoming_.erase(incoming_.begin(), incoming_.begin() + std::exchange(taken_, 0));
    incoming_.insert(incoming_.end(), bytes.begin(), bytes.begin() + length);
  } else if (length == 0 || errno != EAGAIN) {
    shut(describe(length == 0 ? EPIPE : errno));
  }
}

// The events are called as copies, since they may replace themselves.
void Wire::deliver() {
  const auto is_wanted = [this, self = weak_from_this()] { return !self.expired() && events_.heard; };
  for (Parcel parcel; is_wanted() && take(parcel);) std::function(events_.heard)(parcel);
  if (is_wanted() && !socket_) std::exchange(events_, {}).broken(std::string(cause_));
}

bool Wire::take(Parcel& parcel) {
  if (incoming_.size() - taken_ < overhead) return false;
  Length length = 0;
  std::memcpy(&length, &incoming_[taken_], sizeof length);
  const bool fits = length <= events_.largest_parcel;
  if (fits && incoming_.size() - taken_ < overhead + length) return false;
  std::uint8_t* const tag = &incoming_[taken_ + sizeof length];
  std::uint8_t* const body = tag + tag_size;
  Route route{};
  if (!fits || crypto_aead_chacha20poly1305_decrypt_detached(body, nullptr, body, sizeof route + length, tag, nullptr,
                                                             0, nonce_of(++received_), keys_.receiving.data()) != 0) {
    taken_ = incoming_.size();
    shut("what it sent was garbled on the way");
    return false;
  }
  std::memcpy(&route, body, sizeof route);
  parcel.from = route.from;
  parcel.to = route.to;
  parcel.bytes.assign(body + sizeof route, body + sizeof route + length);
  taken_ += overhead + length;
  return true;
}

void Wire::shut(std::string cause) {
  loop_.forget(socket_.get());
  socket_.reset();
  cause_ = std::move(cause);
}

}  // namespace weft::launch
