#include "kernel/schedule/device_accord.hpp"

#include <algorithm>
#include <bit>

#include "kernel/memory/whereabouts.hpp"
#include "kernel/messaging/active_port.hpp"
#include "kernel/schedule/inquiry.hpp"

namespace weft {
namespace {

// A rank may be done with the collective already, and computing or gone. The patience doubles with each canvass.
constexpr ipc::Nanoseconds shortest_patience = 50 * ipc::millisecond;
constexpr std::uint32_t most_doublings = 3;

Channel& channel_to(const Series& series, int rank) {
  return series.endpoint().lane().channel(series.local().member(Rank{rank}));
}

}  // namespace

struct DeviceAccord::Note {
  enum class Kind : std::uint32_t { question, promise, outcome };

  Context context;
  std::uint64_t turn;  // `never` says no
  std::uint32_t tag;
  std::uint32_t canvass;
  Kind kind;
};

DeviceAccord& DeviceAccord::of(Series& series) {
  if (!series.device_accord) series.device_accord = std::make_shared<DeviceAccord>();
  return *series.device_accord;
}

// As a note of the channel's, which needs no credit and waits for room.
void DeviceAccord::tell(Lane& lane, Channel& channel, const Note& note) {
  static_assert(sizeof note <= tiny_limit);
  EagerFrame frame{{inquiry_context, source, active_tag}, {}};
  std::memcpy(frame.bytes, &note, sizeof note);
  lane.tell(channel, static_cast<FrameKind>(sizeof note), frame);
}

void DeviceAccord::tell_all(Series& series, const Note& note) const {
  for (int rank = 1; rank < series.local().size(); ++rank) {
    tell(series.endpoint().lane(), channel_to(series, rank), note);
  }
}

void DeviceAccord::note_device_data(Series& series) {
  if (from_ != Series::never || promised_ != Series::never || !std::has_single_bit(++uses_)) return;
  deadline_ = ipc::now() + (shortest_patience << std::min(canvasses_++, most_doublings));
  unanswered_ = series.local().size() - 1;
  // The collective that has just taken its turn waits too, so that this rank is still there to tell the outcome.
  promised_ = 0;
  latest_ = series.count();
  tell_all(series, {series.endpoint().context(), 0, series.tag(), canvasses_, Note::Kind::question});
}

void DeviceAccord::decide(Series& series, std::uint64_t from) {
  from_ = from;
  promised_ = Series::never;
  unanswered_ = 0;
  tell_all(series, {series.endpoint().context(), from, series.tag(), canvasses_, Note::Kind::outcome});
}

bool DeviceAccord::settle(Series& series, std::uint64_t turn) {
  if (turn < promised_) return true;
  if (unanswered_ > 0) {
    if (ipc::now() > deadline_) decide(series, Series::never);
  } else if (channel_to(series, 0).has_ended()) {
    promised_ = Series::never;
  }
  return turn < promised_;
}

void DeviceAccord::take(Series& series, Channel& channel, Note note) {
  if (note.kind == Note::Kind::question) {
    note.kind = Note::Kind::promise;
    note.turn = promised_ = series.count();
    tell(series.endpoint().lane(), channel, note);
  } else if (note.kind == Note::Kind::outcome) {
    from_ = note.turn;
    promised_ = Series::never;
  } else if (note.canvass == canvasses_ && unanswered_ > 0) {
    latest_ = std::max(latest_, note.turn);
    if (--unanswered_ == 0 || latest_ == Series::never) decide(series, latest_);
  }
}

void DeviceAccord::hear(Lane& lane, Channel& channel, const std::byte* bytes, Bytes size) {
  Note note{};
  if (size != sizeof note) return;
  std::memcpy(&note, bytes, sizeof note);
  const auto take = [&](Series& series) {
    if (&series.endpoint().lane() == &lane) of(series).take(series, channel, note);
  };
  if ((devices_present() && Series::visit(note.context, note.tag, take)) || note.kind != Note::Kind::question) return;
  tell(lane, channel, {note.context, Series::never, note.tag, note.canvass, Note::Kind::promise});
}

}  // namespace weft
