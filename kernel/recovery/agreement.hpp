// Agreement is the operation that brings the live members of a communicator to one decision, though it be revoked and
// members die meanwhile. Its letters are in no order with the communicator's messages and collectives.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "kernel/communicator/communicator.hpp"
#include "kernel/recovery/consensus.hpp"
#include "kernel/request/operation.hpp"

namespace weft {

class Channel;

class Agreement : public Operation {
 public:
  // The communicator must outlive it.
  Agreement(Communicator& communicator, int flag) : communicator_(communicator), flag_(flag) {}

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  // Makes the failures that were agreed on known here too.
  Result<> finish(Status& status) override;

  // Needs the lane's lock. Takes in a letter, for an agreement that may not have begun here, or be over.
  static void hear(Lane& lane, Channel& from, std::string_view letter);

 protected:
  Communicator& communicator() const { return communicator_; }
  // Once it is done. Its ranks are those of the communicator's whole().
  const Ballot& decision() const { return decision_; }

 private:
  virtual void complete(Ballot& /*decision*/) {}
  Ballot own_ballot() const;
  bool note_news(Lane& lane);
  bool note_departures(Lane& lane);
  void conclude(Lane& lane);

  Communicator& communicator_;
  int flag_;
  std::uint32_t serial_ = 0;
  int mishaps_seen_ = 0;
  std::optional<Consensus> consensus_;
  std::map<int, ipc::Nanoseconds> stopped_since_;  // by rank
  Ballot decision_;
};

// Agrees on the bits that all have set in `flag`; between two groups, all of the other. It fails on all or on none,
// with the flag set either way, if a member has failed and not all had acknowledged that.
class FlagAgreement final : public Agreement {
 public:
  FlagAgreement(Communicator& communicator, int& flag) : Agreement(communicator, flag), result_(flag) {}

  Result<> finish(Status& status) override;

 private:
  int& result_;
};

// A barrier that neither a revocation nor a failure makes fail. Across jobs, either may cut it short.
Result<> await_survivors(Communicator& communicator);

}  // namespace weft
