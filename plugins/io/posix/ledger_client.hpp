// LedgerClient is one rank's way to the ledger, which rank 0 keeps: by loads and stores on that node, else by messages.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "plugins/io/posix/ledger_server.hpp"

namespace weft::posix {

class LedgerClient {
 public:
  explicit LedgerClient(weft_team& team) : team_(team) {}

  // On rank 0. The ticket has no key if nobody is to map the ledger.
  weft_ticket create(Bytes pointer);
  // On the others. They map it when they first need it.
  void join(weft_ticket ticket);
  // Returns once rank 0 has heard all that this rank has told it.
  void take_leave();

  // Whether using the ledger takes no message.
  bool direct() const { return team_.rank == 0 || ticket_.key != 0; }

  // Rank 0 only, while nobody else uses the pointer.
  void set_pointer(Bytes offset) { ledger().pointer() = offset; }
  // An advance takes its place among this rank's when it begins. Its end gives the pointer as it was before.
  struct Advance {
    Bytes pointer = 0;
    int reply_tag = 0;  // 0 if the pointer is known
  };
  Advance begin_advance(Bytes distance);
  Bytes end_advance(Advance advance) {
    return advance.reply_tag != 0 ? await_reply(advance.reply_tag) : advance.pointer;
  }
  Bytes advance(Bytes distance) { return end_advance(begin_advance(distance)); }

  // While one lasts, no other that overlaps it does, unless both read.
  class Turn {
   public:
    Turn(LedgerClient& client, Stretch stretch, bool writes);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    LedgerClient& client_;
    std::lock_guard<std::mutex> seat_;
  };

 private:
  struct Release {
    void operator()(weft_segment* segment) const { sharing->release(segment); }
  };

  Ledger& ledger();
  int next_reply_tag();
  void petition(const Petition& petition);
  Bytes await_reply(int tag);
  void wake_waiters();

  weft_team& team_;
  weft_ticket ticket_{};
  std::mutex mapping_mutex_;
  std::atomic<bool> mapped_ = false;
  std::unique_ptr<weft_segment, Release> segment_;
  Scratch private_memory_;
  std::optional<Ledger> ledger_;
  std::optional<LedgerServer> server_;
  std::mutex seat_mutex_;  // the rank's threads have one seat between them
  std::atomic<std::uint32_t> replies_ = 0;
  std::atomic<bool> has_petitioned_ = false;
};

}  // namespace weft::posix
