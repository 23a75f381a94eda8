// Server is this rank as the target of one origin's requests. It keeps those whose turn has not come, and checks each.
#pragma once

#include <deque>
#include <vector>

#include "ipc/clock.hpp"
#include "plugins/onesided/outbox.hpp"

namespace weft::onesided {

// Used under the team's lock, by the program's threads or by the service thread.
class Server {
 public:
  Server(Station& station, Outbox& outbox, int rank) : station_(station), outbox_(outbox), rank_(rank) {}
  Server(const Server&) = delete;
  ~Server();

  void take(const Record& request);
  // Goes on with what was waiting. Says whether anything moved.
  bool advance();
  // Whether it waits for something that it is not told of. The end of a fence is told.
  bool needs_polls() const { return !transfers_.empty() || lock_ == Lock::wanted; }
  bool has_kept() const { return served_ < kept_.size(); }

 private:
  enum class Lock : std::uint8_t { none, wanted, held };

  bool may_serve(Kind kind) const {
    return lock_ != Lock::wanted && fences_ <= station_.fences && (kind < Kind::flush || transfers_.empty());
  }
  void serve(const Record& request);
  // Gives the error class of a request that it leaves alone.
  int serve_access(const Record& request);
  void refuse(Kind kind, int error_class);
  void begin_transfer(Kind kind, const weft_buffer& elements);
  std::byte* answer(Bytes length);
  void define(const Record& request);

  void want_lock(bool exclusive);
  bool try_to_grant();
  void count_waiter(int change);
  void unlock();

  Station& station_;
  Outbox& outbox_;
  int rank_;
  Lock lock_ = Lock::none;
  bool exclusive_ = false;
  ipc::Nanoseconds wanted_since_ = 0;
  std::uint64_t fences_ = 0;  // that the origin has come to
  std::vector<std::byte> kept_;
  std::size_t served_ = 0;  // bytes of them
  std::deque<weft_transfer*> transfers_;
  std::array<const weft_type*, type_slots> types_{};
  std::vector<std::byte> definition_;
};

}  // namespace weft::onesided
