// LedgerServer is the task with which rank 0 works the ledger for ranks that cannot map it, also while it computes.
#pragma once

#include <vector>

#include "plugins/io/posix/ledger.hpp"

namespace weft::posix {

struct Petition {
  enum Kind : std::int32_t {
    advance,  // answered with the pointer as it was
    enter,    // answered once the access may go ahead
    leave,
    look,  // a waiting rank may now be admitted
  };

  Kind kind;
  std::int32_t reply_tag = 0;
  Bytes distance = 0;
  Stretch stretch{};
  std::int64_t writes = 0;
};

class LedgerServer : weft_task {
 public:
  LedgerServer(weft_team& team, Ledger& ledger);
  LedgerServer(const LedgerServer&) = delete;
  // No petition is on its way.
  ~LedgerServer();

 private:
  struct Waiting {
    int rank;
    int reply_tag;
  };

  int serve();
  void hear(int rank);
  void admit_waiting();
  void reply(int rank, int tag, Bytes answer);

  weft_team& team_;
  Ledger& ledger_;
  // The rest is used under the team's lock.
  Petition petition_{};
  weft_transfer* receive_ = nullptr;
  std::vector<Waiting> waiting_;
  bool stopping_ = false;
  bool released_ = false;
};

}  // namespace weft::posix
