// DeviceAccord is the agreement of a series' ranks that, from some turn on, they vote on who moves the data of each
// long collective. Only a vote can tell, since some ranks may pass host memory and others a device's; and a rank
// without a driver must not pay for votes.
//
// So the first rank, when it has long data on a device, canvasses the others. Any rank answers that whenever it makes
// progress. One that has a driver promises to begin no further long collective until it hears the outcome.
#pragma once

#include <cstdint>
#include <memory>

#include "ipc/clock.hpp"
#include "kernel/messaging/envelope.hpp"
#include "kernel/schedule/series.hpp"
#include "schemas/device_mover.h"

namespace weft {

class Channel;

// Used under the lane's lock.
class DeviceAccord {
 public:
  // The source of its active messages, in `inquiry_context`.
  static constexpr Rank source{1 << 20};

  static DeviceAccord& of(Series& series);
  static void hear(Lane& lane, Channel& channel, const std::byte* bytes, Bytes size);

  // For the first rank. It canvasses ever more seldom, until all have agreed.
  void note_device_data(Series& series);
  // Whether that turn has to wait for the outcome, or may have a vote.
  bool may_cover(std::uint64_t turn) const { return turn >= std::min(promised_, from_); }
  // Says whether the outcome is known, as far as that turn needs.
  bool settle(Series& series, std::uint64_t turn);
  bool covers(std::uint64_t turn) const { return turn >= from_; }

  // Of a team; its persistent collectives use the same.
  std::shared_ptr<weft_device_crew> crew;
  bool crew_refused = false;

 private:
  struct Note;

  static void tell(Lane& lane, Channel& channel, const Note& note);
  void tell_all(Series& series, const Note& note) const;
  void take(Series& series, Channel& channel, Note note);
  void decide(Series& series, std::uint64_t from);

  std::uint64_t from_ = Series::never;
  std::uint64_t promised_ = Series::never;  // while a canvass is open: this rank's next turn when it began

  // The first rank's.
  std::uint64_t uses_ = 0;
  std::uint32_t canvasses_ = 0;
  int unanswered_ = 0;
  std::uint64_t latest_ = 0;  // of the turns that were promised
  ipc::Nanoseconds deadline_ = 0;
};

}  // namespace weft
